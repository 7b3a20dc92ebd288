# For dependencies that are not installed. Each is fetched at a pinned release, into the build folder.
include(FetchContent)

set(IWMF_BUILT_PREFIX ${PROJECT_BINARY_DIR}/_deps/prefix)

# Sets `source` to the fetched folder. The dependency's own CMakeLists.txt stays out of this build.
function(iwmf_fetch name repository tag)
  message(STATUS "${name} is not installed; fetching ${tag} from ${repository}")
  FetchContent_Declare(iwmf_${name} GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SUBMODULES "" SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(iwmf_${name})
  FetchContent_GetProperties(iwmf_${name} SOURCE_DIR folder)
  set(source ${folder} PARENT_SCOPE)
endfunction()

# Defines `target` for a header-only library whose headers are in the subfolder `include`.
function(iwmf_fetch_headers target name repository tag include)
  iwmf_fetch(${name} ${repository} ${tag})
  add_library(${target} INTERFACE IMPORTED)
  cmake_path(SET folder NORMALIZE ${source}/${include}/)
  target_include_directories(${target} INTERFACE ${folder})
  set_target_properties(${target} PROPERTIES IWMF_FETCHED_HEADERS ${folder})
endfunction()

# Builds a static library while configuring, where find_package then sees it. Further arguments go to its CMake.
# libjpeg-turbo, for one, cannot be a subdirectory.
function(iwmf_fetch_and_build name repository tag)
  iwmf_fetch(${name} ${repository} ${tag})
  set(build ${PROJECT_BINARY_DIR}/_deps/${name}-build)
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  execute_process(
    COMMAND ${CMAKE_COMMAND} -S ${source} -B ${build} -G ${CMAKE_GENERATOR} -Wno-dev --no-warn-unused-cli
            -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=OFF -DCMAKE_POSITION_INDEPENDENT_CODE=ON
            -DCMAKE_POLICY_VERSION_MINIMUM=3.5 -DCMAKE_TOOLCHAIN_FILE=${CMAKE_TOOLCHAIN_FILE}
            -DCMAKE_INSTALL_PREFIX=${IWMF_BUILT_PREFIX} -DCMAKE_INSTALL_LIBDIR=lib
            -DCMAKE_PREFIX_PATH=${IWMF_BUILT_PREFIX} ${ARGN}
    OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${CMAKE_COMMAND} --build ${build} --config Release --target install --parallel ${cores}
                  OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
endfunction()
