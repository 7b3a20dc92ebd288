iwmf_add_test(version defaults.cpp)
target_compile_definitions(test_version PRIVATE IWMF_ROOT="${PROJECT_SOURCE_DIR}"
                           IWMF_MINOR_VERSION="${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}")
