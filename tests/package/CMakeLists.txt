# tests/extended/packages.sh runs the other routes.
if(IWMF_INSTALL AND NOT IWMF_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME package COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/consume.sh find_package ${PROJECT_BINARY_DIR})
  add_test(NAME package_c COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/consume.sh c_find_package ${PROJECT_BINARY_DIR})
  string(REPLACE ";" ":" prefixes "${CMAKE_PREFIX_PATH}")
  set_tests_properties(package PROPERTIES ENVIRONMENT
    "CXX=${CMAKE_CXX_COMPILER};CMAKE_PREFIX_PATH=${prefixes};CMAKE_INCLUDE_PATH=${IWMF_STB_INCLUDE_DIR}")
  set_tests_properties(package_c PROPERTIES ENVIRONMENT CC=${CMAKE_C_COMPILER})
endif()

add_test(NAME onnx_runtime_version COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/onnx_runtime_version.sh ${CMAKE_COMMAND})
