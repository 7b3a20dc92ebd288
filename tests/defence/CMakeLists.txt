iwmf_add_test(defence defaults.cpp)
target_compile_definitions(test_defence PRIVATE IWMF_SAMPLE="${PROJECT_SOURCE_DIR}/examples/sample")
