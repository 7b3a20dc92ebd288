# `cpack` in the build folder makes a .tar.gz and, where there is dpkg, a .deb.
set(CPACK_GENERATOR TGZ)
find_program(IWMF_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(IWMF_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()

set(CPACK_PACKAGE_CONTACT "The iwmf authors" CACHE STRING "The maintainer named in packages")
set(CPACK_PACKAGE_VENDOR "The iwmf authors")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/[.]git/" "^${PROJECT_SOURCE_DIR}/build[^/]*/")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "A C++20 library and a command that remove adversarial noise from images.")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libeigen3-dev, libxtensor-dev, libstb-dev, nlohmann-json3-dev")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ${IWMF_BUILD_PURIFY})

include(CPack)
