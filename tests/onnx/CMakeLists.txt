if(TARGET iwmf::onnx)
  iwmf_add_test(onnx autoencoders.cpp guarded.cpp network.cpp)
  target_link_libraries(test_onnx PRIVATE iwmf::onnx)
endif()
