iwmf_add_test(diffusion adapters.cpp degradations.cpp errors.cpp gaussian.cpp schedule.cpp vectors.cpp)
