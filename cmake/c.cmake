# iwmf::c: the shared library libiwmf, for iwmf/c/iwmf.h. Its users need nothing of C++.
add_library(iwmf_c SHARED ${CMAKE_CURRENT_LIST_DIR}/c/library.cpp)
add_library(iwmf::c ALIAS iwmf_c)
iwmf_configure_target(iwmf_c)
target_include_directories(iwmf_c INTERFACE ${PROJECT_SOURCE_DIR}/include)
# The soname's number changes only if the ABI breaks, whatever the version.
set_target_properties(iwmf_c PROPERTIES OUTPUT_NAME iwmf PREFIX lib IMPORT_PREFIX lib VERSION ${PROJECT_VERSION}
                      SOVERSION 0 DEFINE_SYMBOL IWMF_C_EXPORTS CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
if(NOT (IWMF_INSTALL AND PROJECT_IS_TOP_LEVEL))  # a parent project builds it only if it links it
  set_target_properties(iwmf_c PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(MINGW)  # the DLL holds MinGW's runtimes
  target_link_options(iwmf_c PRIVATE -static)
elseif(APPLE)
  target_link_options(iwmf_c PRIVATE LINKER:-exported_symbol,_iwmf_*)
elseif(UNIX)  # the standard library's templates ignore hidden visibility, and the pool's threads outlive dlclose
  target_link_options(iwmf_c PRIVATE LINKER:--version-script,${CMAKE_CURRENT_LIST_DIR}/c/exports.map LINKER:-z,nodelete)
endif()

if(TARGET iwmf::onnx)
  target_link_libraries(iwmf_c PRIVATE iwmf::onnx)
  target_compile_definitions(iwmf_c PRIVATE IWMF_C_WITH_ONNX)
  cmake_path(GET OnnxRuntime_LIBRARY PARENT_PATH onnx_folder)
  set_property(TARGET iwmf_c APPEND PROPERTY INSTALL_RPATH ${onnx_folder})
endif()

# One of this project's own C programs.
function(iwmf_add_c_program target source)
  add_executable(${target} ${source})
  set_target_properties(${target} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
  target_compile_options(${target} PRIVATE -Wall -Wextra -pedantic-errors -Wconversion -Wstrict-prototypes)
  if(IWMF_SANITIZE)  # the library needs the C++ compiler's runtime, and the C compiler may be another
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
    target_link_options(${target} PRIVATE -fsanitize=${IWMF_SANITIZE})
  endif()
endfunction()
