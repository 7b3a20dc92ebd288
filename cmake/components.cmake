# The opt-in targets iwmf::onnx and iwmf::torch. The build and the installed package share this file.

# iwmf_add_component(onnx|torch [REQUIRED|QUIET]) makes iwmf::<name>, if its runtime is found.
function(iwmf_add_component name)
  set(package_of_onnx OnnxRuntime)
  set(version_of_onnx 1.23)
  set(package_of_torch LibTorch)
  set(package ${package_of_${name}})
  if(TARGET iwmf::${name} OR NOT package)
    return()
  endif()
  list(PREPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  find_package(${package} ${version_of_${name}} ${ARGN} MODULE)
  if(${package}_FOUND)
    add_library(iwmf::${name} INTERFACE IMPORTED GLOBAL)
    target_include_directories(iwmf::${name} INTERFACE ${${package}_INCLUDE_DIR})
    target_link_libraries(iwmf::${name} INTERFACE iwmf::iwmf ${${package}_LIBRARIES})
    # A conda runtime needs the newer libstdc++ beside it. The loader finds that one; the linker sees the system's.
    target_link_options(iwmf::${name} INTERFACE $<$<PLATFORM_ID:Linux>:LINKER:--allow-shlib-undefined>)
  endif()
endfunction()

# For find_package(iwmf COMPONENTS ...).
macro(iwmf_find_components)
  foreach(_iwmf_component IN LISTS iwmf_FIND_COMPONENTS)
    iwmf_add_component(${_iwmf_component} QUIET)
    if(TARGET iwmf::${_iwmf_component})
      set(iwmf_${_iwmf_component}_FOUND TRUE)
    elseif(iwmf_FIND_REQUIRED_${_iwmf_component})
      set(iwmf_FOUND FALSE)
      string(CONCAT iwmf_NOT_FOUND_MESSAGE
          "no component ${_iwmf_component}: onnx needs ONNX Runtime 1.23 or later in OnnxRuntime_ROOT, "
          "torch needs LibTorch_ROOT, and c and compiled must be built before iwmf is installed")
    endif()
  endforeach()
endmacro()
