# OnnxRuntime_ROOT is a conda prefix or an unpacked release. Their own CMake packages name the wrong header folder.
find_path(OnnxRuntime_INCLUDE_DIR onnxruntime_cxx_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session)
find_library(OnnxRuntime_LIBRARY onnxruntime)
set(OnnxRuntime_LIBRARIES ${OnnxRuntime_LIBRARY})

if(OnnxRuntime_INCLUDE_DIR)
  file(STRINGS ${OnnxRuntime_INCLUDE_DIR}/onnxruntime_c_api.h OnnxRuntime_VERSION REGEX "^#define ORT_API_VERSION ")
  string(REGEX REPLACE "[^0-9]+([0-9]+).*" "1.\\1" OnnxRuntime_VERSION "${OnnxRuntime_VERSION}")
  if(OnnxRuntime_VERSION VERSION_LESS OnnxRuntime_FIND_VERSION)  # forget it, or a new OnnxRuntime_ROOT has no effect
    set(OnnxRuntime_INCLUDE_DIR ${OnnxRuntime_INCLUDE_DIR})
    set(OnnxRuntime_LIBRARY ${OnnxRuntime_LIBRARY})
    unset(OnnxRuntime_INCLUDE_DIR CACHE)
    unset(OnnxRuntime_LIBRARY CACHE)
  endif()
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(OnnxRuntime REQUIRED_VARS OnnxRuntime_LIBRARY OnnxRuntime_INCLUDE_DIR
  VERSION_VAR OnnxRuntime_VERSION
  REASON_FAILURE_MESSAGE "install conda-forge's onnxruntime-cpp, and give its prefix in -DOnnxRuntime_ROOT")
