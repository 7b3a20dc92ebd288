# Each runs as a test, and fails if its result is poor.
function(iwmf_add_example name)
  add_executable(example_${name} ${name}.cpp)
  iwmf_configure_target(example_${name})
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  if(IWMF_BUILD_TESTS)
    add_test(NAME example_${name} COMMAND example_${name} ${ARGN})
  endif()
endfunction()

set(face ${CMAKE_CURRENT_SOURCE_DIR}/sample/face.png)
iwmf_add_example(custom_network)
iwmf_add_example(restore ${face} restored.png)
iwmf_add_example(sampling samples.png)
iwmf_add_example(certify ${face})

# The evaluation tool looks for this beside purify.
add_executable(certify-pipe evaluate/certify_pipe.cpp)
iwmf_configure_target(certify-pipe)
set_target_properties(certify-pipe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(IWMF_INSTALL AND IWMF_BUILD_PURIFY)
  install(TARGETS certify-pipe OPTIONAL)
endif()
