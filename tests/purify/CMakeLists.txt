# These run the command as a user does, and judge its files with libpng, libjpeg and libwebp.
if(NOT TARGET purify)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
iwmf_add_test(purify ${sources})
add_dependencies(test_purify purify)
target_include_directories(test_purify PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(test_purify PRIVATE iwmf_codecs)
target_compile_options(test_purify PRIVATE -O0)  # the work is done in the command
target_compile_definitions(test_purify PRIVATE IWMF_PURIFY="$<TARGET_FILE:purify>"
                                               IWMF_SAMPLE_FACE="${PROJECT_SOURCE_DIR}/examples/sample/face.png")
target_compile_definitions(test_purify PRIVATE IWMF_HAS_ONNX=$<BOOL:${IWMF_WITH_ONNX}>
                                               IWMF_HAS_TORCH=$<BOOL:${IWMF_WITH_TORCH}>)
list(JOIN IWMF_OPTIONAL_CODECS "," codecs)
target_compile_definitions(test_purify PRIVATE IWMF_OPTIONAL_CODECS="${codecs}")

find_program(IWMF_MPIRUN mpirun)
if(IWMF_MPIRUN AND NOT IWMF_SANITIZE)
  add_test(NAME purify_mpirun COMMAND test_purify [mpirun])
  set_tests_properties(purify_mpirun PROPERTIES ENVIRONMENT IWMF_MPIRUN=${IWMF_MPIRUN})
endif()
if(NOT IWMF_SANITIZE AND CMAKE_BUILD_TYPE MATCHES "^(Rel|MinSize)")
  add_test(NAME purify_large COMMAND test_purify [large])
endif()
