# A parent project's targets come first, then installed packages, and last a fetched copy.
include(${CMAKE_CURRENT_LIST_DIR}/fetch.cmake)

# iwmf_need_headers(target package repository tag include)
macro(iwmf_need_headers target package)
  if(NOT TARGET ${target})
    find_package(${package} QUIET NO_MODULE)
  endif()
  if(NOT TARGET ${target})
    iwmf_fetch_headers(${target} ${package} ${ARGN})
  endif()
endmacro()

find_package(Threads REQUIRED)
iwmf_need_headers(Eigen3::Eigen Eigen3 https://gitlab.com/libeigen/eigen.git 3.4.0 .)
iwmf_need_headers(xtl xtl https://github.com/xtensor-stack/xtl.git 0.7.7 include)
iwmf_need_headers(xtensor xtensor https://github.com/xtensor-stack/xtensor.git 0.25.0 include)
iwmf_need_headers(nlohmann_json::nlohmann_json nlohmann_json https://github.com/nlohmann/json.git v3.11.3 include)

find_path(IWMF_STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb)
if(SKBUILD)  # the Python package opens no image file
  add_library(iwmf_stb INTERFACE IMPORTED)
elseif(IWMF_STB_INCLUDE_DIR)
  add_library(iwmf_stb INTERFACE IMPORTED)
  target_include_directories(iwmf_stb INTERFACE ${IWMF_STB_INCLUDE_DIR})
else()
  iwmf_fetch_headers(iwmf_stb stb https://github.com/nothings/stb.git 5c205738c191bcb0abc65c4febfa9bd25ff35234 .)
endif()

set(IWMF_DEPENDENCIES Eigen3::Eigen xtl xtensor nlohmann_json::nlohmann_json iwmf_stb)

if(IWMF_BUILD_PURIFY)
  include(${CMAKE_CURRENT_LIST_DIR}/command_dependencies.cmake)
endif()

if(IWMF_BUILD_TESTS)
  find_package(Catch2 QUIET NO_MODULE)
  if(NOT TARGET Catch2::Catch2)
    iwmf_fetch_headers(Catch2::Catch2 Catch2 https://github.com/catchorg/Catch2.git v2.13.10 single_include)
  endif()
endif()
