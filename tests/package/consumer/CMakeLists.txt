# A user's project. It takes the library from a folder, from a git repository, or else as an installed package.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)

if(IWMF_FOLDER)
  add_subdirectory(${IWMF_FOLDER} iwmf)
elseif(IWMF_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(iwmf GIT_REPOSITORY ${IWMF_REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(iwmf)
else()
  find_package(iwmf 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp)
set(IWMF_TARGET iwmf::iwmf CACHE STRING "Or iwmf::compiled")
target_link_libraries(consumer PRIVATE ${IWMF_TARGET})

# The library brings no programs, and leaves the user's settings alone.
get_target_property(options iwmf::iwmf INTERFACE_COMPILE_OPTIONS)
if(TARGET purify OR TARGET iwmf_test_main OR options OR CMAKE_BUILD_TYPE)
  message(FATAL_ERROR "iwmf has added targets, compiler options or a build type to its consumer")
endif()
