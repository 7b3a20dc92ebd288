# One libFuzzer program for each source. tests/extended/fuzz.sh builds and runs them.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_custom_target(fuzzers)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(fuzz_${name} ${source})
  iwmf_configure_target(fuzz_${name} HEADERS_ONLY)  # so that the parsers are instrumented
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/examples)
  target_link_libraries(fuzz_${name} PRIVATE iwmf_codecs)
  target_compile_options(fuzz_${name} PRIVATE -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
                                              -fsanitize-ignorelist=${CMAKE_CURRENT_SOURCE_DIR}/ignored.txt)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer,address,undefined)
  add_dependencies(fuzzers fuzz_${name})
endforeach()

foreach(package IN LISTS IWMF_OPTIONAL_CODECS)
  target_link_libraries(fuzz_image PRIVATE ${package}::${package})
  target_compile_definitions(fuzz_image PRIVATE PURIFY_WITH_${package})
endforeach()

add_executable(fuzz_seeds seeds/main.cpp)
iwmf_configure_target(fuzz_seeds)
target_include_directories(fuzz_seeds PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fuzz_seeds PRIVATE iwmf_codecs)
