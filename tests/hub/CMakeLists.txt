# Downloads from a mock of the Hub on loopback. The command's own tests are in tests/purify.
if(NOT TARGET purify OR NOT IWMF_DOWNLOADS)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
iwmf_add_test(hub ${sources} ${PROJECT_SOURCE_DIR}/examples/purify/hub.cpp)
add_dependencies(test_hub purify)
target_include_directories(test_hub PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(test_hub PRIVATE CURL::libcurl OpenSSL::Crypto)
target_compile_options(test_hub PRIVATE -O0)
target_compile_definitions(test_hub PRIVATE IWMF_PURIFY="$<TARGET_FILE:purify>"
                                            IWMF_SAMPLE_FACE="${PROJECT_SOURCE_DIR}/examples/sample/face.png")
