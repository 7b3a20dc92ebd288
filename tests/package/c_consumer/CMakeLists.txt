# A user's project in C alone. consume.sh copies examples/purify_ppm.c beside it.
cmake_minimum_required(VERSION 3.21)
project(consumer C)

if(IWMF_FOLDER)
  add_subdirectory(${IWMF_FOLDER} iwmf)
elseif(WITH_CXX)  # the component spares a project with C++ the dependencies too
  enable_language(CXX)
  find_package(iwmf 0.1 REQUIRED COMPONENTS c)
else()
  find_package(iwmf 0.1 REQUIRED)
endif()

add_executable(consumer purify_ppm.c)
target_link_libraries(consumer PRIVATE iwmf::c)
