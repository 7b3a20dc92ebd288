# iwmf._native. pip builds it through pyproject.toml; in any other build, PYTHONPATH=BUILD/python finds the package.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# Without NOMINSIZE, the linker would prefer this module's copies of the library's templates, compiled for size.
nanobind_add_module(iwmf_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN iwmf
                    native/files.cpp native/guard.cpp native/methods.cpp native/module.cpp native/networks.cpp
                    native/restoration.cpp)
iwmf_configure_target(iwmf_python)
target_compile_definitions(iwmf_python PRIVATE IWMF_PYTHON_VERSION="${PROJECT_VERSION}")
set(package ${CMAKE_CURRENT_BINARY_DIR}/iwmf)
set_target_properties(iwmf_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package}
                                             UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

if(SKBUILD)
  install(TARGETS iwmf_python LIBRARY DESTINATION iwmf)
  iwmf_write_notices(notices Eigen3 xtl xtensor nlohmann_json nanobind robin_map)
  install(FILES ${notices} DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
  return()
endif()

file(MAKE_DIRECTORY ${package})
file(GLOB parts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/iwmf iwmf/*)
list(REMOVE_ITEM parts __pycache__)
foreach(part IN LISTS parts)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/iwmf/${part} ${package}/${part} SYMBOLIC)
endforeach()
