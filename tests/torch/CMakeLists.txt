if(TARGET iwmf::torch)
  iwmf_add_test(torch backend.cpp)
  target_link_libraries(test_torch PRIVATE iwmf::torch)
endif()
