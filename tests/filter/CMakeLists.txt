iwmf_add_test(filter iwmf.cpp)
