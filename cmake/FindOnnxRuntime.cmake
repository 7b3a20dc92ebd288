# OnnxRuntime_ROOT is a conda prefix or an unpacked release. Their own CMake packages name the wrong header folder.
find_path(OnnxRuntime_INCLUDE_DIR onnxruntime_cxx_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session)
find_library(OnnxRuntime_LIBRARY onnxruntime)
set(OnnxRuntime_LIBRARIES ${OnnxRuntime_LIBRARY})

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(OnnxRuntime REQUIRED_VARS OnnxRuntime_LIBRARY OnnxRuntime_INCLUDE_DIR
  REASON_FAILURE_MESSAGE "install conda-forge's onnxruntime-cpp, and give its prefix in -DOnnxRuntime_ROOT")
