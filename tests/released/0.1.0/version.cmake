# Asks the package's version file what find_package(iwmf 0.1) asks it.
set(PACKAGE_FIND_VERSION 0.1)
set(PACKAGE_FIND_VERSION_MAJOR 0)
set(PACKAGE_FIND_VERSION_MINOR 1)
include(${FILE})
if(NOT PACKAGE_VERSION_COMPATIBLE)
  message(FATAL_ERROR "find_package(iwmf 0.1) refuses version ${PACKAGE_VERSION}")
endif()
