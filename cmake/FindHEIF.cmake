# libheif, with the same kind of target as CMake's FindTIFF and FindGIF give.
find_path(HEIF_INCLUDE_DIR libheif/heif.h)
find_library(HEIF_LIBRARY heif)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(HEIF REQUIRED_VARS HEIF_LIBRARY HEIF_INCLUDE_DIR)

if(HEIF_FOUND AND NOT TARGET HEIF::HEIF)
  add_library(HEIF::HEIF UNKNOWN IMPORTED)
  set_target_properties(HEIF::HEIF PROPERTIES IMPORTED_LOCATION ${HEIF_LIBRARY}
                                              INTERFACE_INCLUDE_DIRECTORIES ${HEIF_INCLUDE_DIR})
endif()
