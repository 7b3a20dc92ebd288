iwmf_add_test(core bytes.cpp random.cpp resize.cpp threads.cpp)
