iwmf_add_test(guard calibrating.cpp deciding.cpp storing.cpp)
