iwmf_add_test(methods registry.cpp)
