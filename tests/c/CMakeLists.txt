iwmf_add_test(c guarding.cpp purifying.cpp refusals.cpp servers.cpp)
target_link_libraries(test_c PRIVATE iwmf::c $<TARGET_NAME_IF_EXISTS:iwmf::onnx>)
target_compile_definitions(test_c PRIVATE IWMF_PROJECT_VERSION="${PROJECT_VERSION}"
                                          WITH_ONNX=$<TARGET_EXISTS:iwmf::onnx>)
if(IWMF_SANITIZE)
  target_compile_definitions(test_c PRIVATE SANITIZED)
endif()

iwmf_add_c_program(test_c_plain plain.c)
target_link_libraries(test_c_plain PRIVATE iwmf::c)
file(COPY ../fixtures/checkpoints/files/old_names/ DESTINATION "modèle 顔")
add_test(NAME c_plain COMMAND test_c_plain)

iwmf_add_c_program(test_c_unload unload.c)
target_include_directories(test_c_unload PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(test_c_unload PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(test_c_unload iwmf_c)
add_test(NAME c_unload COMMAND test_c_unload $<TARGET_FILE:iwmf_c>)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_test(NAME c_exports COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/exports.sh $<TARGET_FILE:iwmf_c>)
endif()
add_test(NAME c_msvc COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/msvc.sh ${CMAKE_CXX_COMPILER} ${PROJECT_SOURCE_DIR}/include)
