iwmf_add_test(guard calibrating.cpp deciding.cpp hardened.cpp refusing.cpp storing.cpp)
