iwmf_add_test(guard calibrating.cpp camera.cpp deciding.cpp hardened.cpp refusing.cpp storing.cpp teams.cpp)
