# iwmf::compiled: the same headers, with the parts that are slow to compile built once. See core/compiled.hpp.
file(GLOB compiled_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/compiled/*.cpp)
if(SKBUILD)  # the Python package opens no image file
  list(FILTER compiled_sources EXCLUDE REGEX "/images.cpp$")
endif()
add_library(iwmf_compiled STATIC ${compiled_sources})
add_library(iwmf::compiled ALIAS iwmf_compiled)
iwmf_set_options(iwmf_compiled)
target_link_libraries(iwmf_compiled PUBLIC iwmf::iwmf)
target_compile_definitions(iwmf_compiled PUBLIC IWMF_COMPILED)
if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SIZEOF_VOID_P EQUAL 8)  # see core/instruction_set.hpp
  set(IWMF_COMPILED_OPTIONS -Wa,-muse-unaligned-vector-move -DIWMF_UNALIGNED_VECTOR_MOVES)
  target_compile_options(iwmf_compiled PUBLIC ${IWMF_COMPILED_OPTIONS})
endif()
# In a debug build too: unoptimised, the kernels are too slow to use.
set(kernel_options -O2)
if(IWMF_SANITIZE)
  # These checks of pointers more than double the time to compile. test_networks has them, in its own copy of the kernels.
  set(kernel_options -O1 -fno-sanitize=alignment,null,object-size,pointer-overflow,vptr)
endif()
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/compiled/networks.cpp PROPERTIES
                            COMPILE_OPTIONS "${kernel_options}")
set_target_properties(iwmf_compiled PROPERTIES EXPORT_NAME compiled POSITION_INDEPENDENT_CODE ON
                                               CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
if(NOT IWMF_INSTALL)  # a parent project builds it only if it links it
  set_target_properties(iwmf_compiled PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
