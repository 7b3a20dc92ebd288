# Settings for this project's own programs. None of them reaches a user's target.
function(iwmf_set_options target)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF EXPORT_COMPILE_COMMANDS ON)
  # -O2 is what users are promised full speed at, and it builds faster than -O3.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wconversion $<$<CONFIG:Release>:-O2>)
  if(IWMF_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=${IWMF_SANITIZE} -fno-sanitize-recover=all)
    target_link_options(${target} PRIVATE -fsanitize=${IWMF_SANITIZE})
  endif()
endfunction()

# iwmf_configure_target(target [HEADERS_ONLY]). Linking iwmf::compiled spares each program the kernels' build.
function(iwmf_configure_target target)
  iwmf_set_options(${target})
  if(HEADERS_ONLY IN_LIST ARGN)
    target_link_libraries(${target} PRIVATE iwmf::iwmf)
  else()
    target_link_libraries(${target} PRIVATE iwmf::compiled)
  endif()
endfunction()
