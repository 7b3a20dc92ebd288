# libwebp with its mux library. Debian ships no CMake package for it.
find_path(WebP_INCLUDE_DIR webp/mux.h)
find_library(WebP_LIBRARY webp)
find_library(WebP_MUX_LIBRARY webpmux)
find_library(WebP_SHARPYUV_LIBRARY sharpyuv)  # a static libwebp needs it from 1.3 on

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(WebP REQUIRED_VARS WebP_LIBRARY WebP_MUX_LIBRARY WebP_INCLUDE_DIR)

set(WebP_LIBRARIES ${WebP_MUX_LIBRARY} ${WebP_LIBRARY})
if(WebP_SHARPYUV_LIBRARY)
  list(APPEND WebP_LIBRARIES ${WebP_SHARPYUV_LIBRARY})
endif()
