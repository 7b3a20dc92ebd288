file(GLOB sources CONFIGURE_DEPENDS *.cpp)
iwmf_add_test(io ${sources})

# These compare with libpng and libjpeg, which come with the command.
if(TARGET iwmf_codecs)
  file(GLOB reference_sources CONFIGURE_DEPENDS reference/*.cpp)
  target_sources(test_io PRIVATE ${reference_sources})
  target_link_libraries(test_io PRIVATE iwmf_codecs)
  if(IWMF_SHARED_DATA)
    add_test(NAME io_public_samples COMMAND test_io [public_samples])
    set_tests_properties(io_public_samples PROPERTIES ENVIRONMENT IWMF_FORMATS=${IWMF_SHARED_DATA}/formats)
  endif()
endif()
