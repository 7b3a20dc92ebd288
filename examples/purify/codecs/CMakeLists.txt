add_library(purify_codecs STATIC picture.cpp optional_readers.cpp)
iwmf_configure_target(purify_codecs)
set_target_properties(purify_codecs PROPERTIES UNITY_BUILD ON)  # the headers are most of the cost
target_link_libraries(purify_codecs PRIVATE iwmf_codecs)
foreach(package IN LISTS IWMF_OPTIONAL_CODECS)
  target_link_libraries(purify_codecs PRIVATE ${package}::${package})
  target_compile_definitions(purify_codecs PRIVATE PURIFY_WITH_${package})
endforeach()
