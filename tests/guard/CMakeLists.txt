iwmf_add_test(guard calibrating.cpp deciding.cpp refusing.cpp storing.cpp)
