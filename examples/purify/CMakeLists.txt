add_subdirectory(codecs)

add_executable(purify main.cpp methods.cpp runtimes/missing.cpp)
iwmf_configure_target(purify)
target_link_libraries(purify PRIVATE CLI11::CLI11 purify_codecs)
target_compile_definitions(purify PRIVATE IWMF_VERSION="${PROJECT_VERSION}")
set_target_properties(purify PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} INSTALL_RPATH_USE_LINK_PATH ON)

if(IWMF_DOWNLOADS)
  target_sources(purify PRIVATE hub.cpp)
  target_link_libraries(purify PRIVATE CURL::libcurl OpenSSL::Crypto)
  set_property(SOURCE runtimes/missing.cpp APPEND PROPERTY COMPILE_DEFINITIONS PURIFY_WITH_hub)
endif()

# Each runtime has a unit of its own: its folder may be a conda prefix, whose other headers would hide the system's.
foreach(runtime IN ITEMS onnx torch)
  if(TARGET iwmf::${runtime})
    add_library(purify_${runtime} STATIC runtimes/${runtime}.cpp)
    iwmf_configure_target(purify_${runtime})
    target_link_libraries(purify_${runtime} PRIVATE iwmf::${runtime})
    target_link_libraries(purify PRIVATE purify_${runtime})
    set_property(SOURCE runtimes/missing.cpp APPEND PROPERTY COMPILE_DEFINITIONS PURIFY_WITH_${runtime})
  endif()
endforeach()

# INSTALL_RPATH_USE_LINK_PATH leaves out a runtime that was unpacked inside the checkout.
foreach(library IN ITEMS ${OnnxRuntime_LIBRARY} ${LibTorch_LIBRARY})
  cmake_path(GET library PARENT_PATH folder)
  set_property(TARGET purify APPEND PROPERTY INSTALL_RPATH ${folder})
endforeach()

if(IWMF_INSTALL)
  install(TARGETS purify)
endif()
