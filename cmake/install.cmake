# Installs the headers, the libraries, a CMake package and pkg-config files. All of them can be moved to another prefix.
include(CMakePackageConfigHelpers)

install(DIRECTORY include/iwmf TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(DIRECTORY docs/ TYPE DOC)
install(TARGETS iwmf EXPORT iwmf-targets)
# Apart, so that the headers install, and are found, whether or not these were built.
install(TARGETS iwmf_compiled iwmf_c OPTIONAL)
if(MINGW)
  # MSVC makes its import library from this. The linker's own list has ordinals, which a new function would shift.
  file(READ include/iwmf/c/iwmf.h header)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/iwmf/c/iwmf.h)
  string(REGEX MATCHALL "\nIWMF_API [^(]*" functions "${header}")
  list(TRANSFORM functions REPLACE ".* " "")
  list(JOIN functions "\n" functions)
  file(WRITE ${PROJECT_BINARY_DIR}/libiwmf.def "LIBRARY libiwmf.dll\nEXPORTS\n${functions}\n")
  install(FILES ${PROJECT_BINARY_DIR}/libiwmf.def TYPE LIB)
endif()

# A dependency that was fetched is installed too, out of the way of any other copy. Users find the rest themselves.
set(bundle ${CMAKE_INSTALL_INCLUDEDIR}/iwmf-dependencies)
set(packages Eigen3 xtl xtensor nlohmann_json stb)
set(IWMF_PC_CFLAGS "-I\${includedir} -pthread")
set(IWMF_PC_REQUIRES "")
set(IWMF_FOUND_PACKAGES "")
foreach(target package IN ZIP_LISTS IWMF_DEPENDENCIES packages)
  get_target_property(fetched ${target} IWMF_FETCHED_HEADERS)
  if(fetched)
    install(DIRECTORY ${fetched} DESTINATION ${bundle}/${package}
            REGEX "/_deps/[^/]+/(\\.git|bench|data|doc|docs|test|tests|tools)$" EXCLUDE)
    target_include_directories(iwmf SYSTEM INTERFACE $<INSTALL_INTERFACE:${bundle}/${package}>)
    string(APPEND IWMF_PC_CFLAGS " -isystem \${includedir}/iwmf-dependencies/${package}")
  else()
    list(APPEND IWMF_FOUND_PACKAGES ${package})
    if(package STREQUAL stb)  # its own pkg-config file links a library that iwmf does not use
      string(APPEND IWMF_PC_CFLAGS " -I${IWMF_STB_INCLUDE_DIR}")
    else()
      string(TOLOWER " ${package}" module)
      string(APPEND IWMF_PC_REQUIRES ${module})
    endif()
  endif()
endforeach()

set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/iwmf)
install(EXPORT iwmf-targets NAMESPACE iwmf:: DESTINATION ${package_folder})
cmake_path(ABSOLUTE_PATH package_folder BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE package_path)
file(RELATIVE_PATH IWMF_PACKAGE_TO_LIBRARIES ${package_path} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH IWMF_PACKAGE_TO_PROGRAMS ${package_path} ${CMAKE_INSTALL_FULL_BINDIR})
file(RELATIVE_PATH IWMF_PACKAGE_TO_HEADERS ${package_path} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(WIN32)
  set(IWMF_C_LINKED_FILE libiwmf${CMAKE_IMPORT_LIBRARY_SUFFIX})
else()
  set(IWMF_C_LINKED_FILE libiwmf${CMAKE_SHARED_LIBRARY_SUFFIX})
endif()
configure_file(cmake/iwmf-config.cmake.in iwmf-config.cmake @ONLY)
write_basic_package_version_file(iwmf-config-version.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES ${PROJECT_BINARY_DIR}/iwmf-config.cmake ${PROJECT_BINARY_DIR}/iwmf-config-version.cmake
              cmake/components.cmake cmake/FindOnnxRuntime.cmake cmake/FindLibTorch.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH IWMF_PC_INCLUDE ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/iwmf.pc.in iwmf.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/iwmf.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)

# It appears when libiwmf is built, so that pkg-config never offers a library that is not there.
file(RELATIVE_PATH IWMF_PC_LIBRARIES ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR})
configure_file(cmake/c/iwmf-c.pc.in iwmf-c.pc.made @ONLY)
add_custom_command(TARGET iwmf_c POST_BUILD COMMAND ${CMAKE_COMMAND} -E copy iwmf-c.pc.made iwmf-c.pc VERBATIM)
set_property(TARGET iwmf_c APPEND PROPERTY LINK_DEPENDS ${PROJECT_BINARY_DIR}/iwmf-c.pc.made)
install(FILES ${PROJECT_BINARY_DIR}/iwmf-c.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig OPTIONAL)
