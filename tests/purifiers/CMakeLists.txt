iwmf_add_test(purifiers autoencoders.cpp certify.cpp composing.cpp contract.cpp methods.cpp multiscale.cpp tiling.cpp)

add_test(NAME integer_pixels_do_not_compile COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target integer_pixels)
set_tests_properties(integer_pixels_do_not_compile PROPERTIES PASS_REGULAR_EXPRESSION "iwmf::from_bytes" RUN_SERIAL ON)
add_library(integer_pixels OBJECT EXCLUDE_FROM_ALL must_fail/integer_pixels.cpp)
target_link_libraries(integer_pixels PRIVATE iwmf::iwmf)
