# run.sh runs the tests themselves.
if(IWMF_BUILD_PYTHON)
  add_executable(python_reference reference.cpp)
  iwmf_configure_target(python_reference)
  target_include_directories(python_reference PRIVATE ${PROJECT_SOURCE_DIR}/tests)
endif()
