iwmf_add_test(networks builtin.cpp kernels.cpp students.cpp)
target_compile_definitions(test_networks PRIVATE IWMF_SAMPLE="${PROJECT_SOURCE_DIR}/examples/sample")
if(IWMF_SANITIZE)  # it has its own copy of the kernels, which take minutes unoptimised
  target_compile_options(test_networks PRIVATE -O1)
endif()

# A minute of network calls, which sanitizers would make ten.
if(IWMF_SHARED_DATA AND NOT IWMF_SANITIZE)
  iwmf_add_test(restoration photos/restoration.cpp)
  target_compile_definitions(test_restoration PRIVATE IWMF_PHOTOS="${IWMF_SHARED_DATA}/photos/tuning")
endif()
