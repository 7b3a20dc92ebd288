# tests/extended/flags.sh tries more flags.
add_executable(host_plain main.cpp)
iwmf_configure_target(host_plain)
add_test(NAME host_plain COMMAND host_plain write plain.npy)
set_tests_properties(host_plain PROPERTIES FIXTURES_SETUP plain_results)

add_executable(host_fast_math main.cpp)
target_link_libraries(host_fast_math PRIVATE iwmf::iwmf)
target_compile_options(host_fast_math PRIVATE -O2 -ffast-math)
target_link_options(host_fast_math PRIVATE -ffast-math)
add_test(NAME host_fast_math COMMAND host_fast_math compare plain.npy)
set_tests_properties(host_fast_math PROPERTIES FIXTURES_REQUIRED plain_results)
