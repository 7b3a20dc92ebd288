# LibTorch_ROOT is a conda prefix, the torch folder of a pip install, or an unpacked LibTorch.
# PyTorch's own CMake package would ask for the CUDA compiler, which nothing here needs.
find_path(LibTorch_INCLUDE_DIR ATen/Context.h)
find_library(LibTorch_LIBRARY torch)
find_library(LibTorch_CPU_LIBRARY torch_cpu)
find_library(LibTorch_C10_LIBRARY c10)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(LibTorch
  REQUIRED_VARS LibTorch_LIBRARY LibTorch_CPU_LIBRARY LibTorch_C10_LIBRARY LibTorch_INCLUDE_DIR
  REASON_FAILURE_MESSAGE "install PyPI's torch or conda-forge's pytorch, and give its folder in -DLibTorch_ROOT")

set(LibTorch_LIBRARIES ${LibTorch_LIBRARY} ${LibTorch_CPU_LIBRARY} ${LibTorch_C10_LIBRARY})
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # libtorch brings in the CUDA kernels. No symbol of it is used, so a linker would otherwise drop it.
  list(PREPEND LibTorch_LIBRARIES "-Wl,--push-state,--no-as-needed,${LibTorch_LIBRARY},--pop-state")
endif()
