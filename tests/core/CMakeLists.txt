iwmf_add_test(core bytes.cpp pool.cpp random.cpp resize.cpp threads.cpp)
