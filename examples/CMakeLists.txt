# Each runs as a test, and fails if its result is poor.
function(iwmf_add_example name)
  add_executable(example_${name} ${name}.cpp)
  iwmf_configure_target(example_${name})
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  if(IWMF_BUILD_TESTS)
    add_test(NAME example_${name} COMMAND example_${name} ${ARGN})
  endif()
endfunction()

set(face ${CMAKE_CURRENT_SOURCE_DIR}/sample/face.png)
iwmf_add_example(custom_network)
iwmf_add_example(restore ${face} restored.png)
iwmf_add_example(sampling samples.png)
iwmf_add_example(certify ${face})

iwmf_add_example(eigenfaces ${CMAKE_CURRENT_SOURCE_DIR}/sample eigenfaces-model)
if(IWMF_BUILD_TESTS)  # it writes only a new folder
  add_test(NAME example_eigenfaces_setup COMMAND ${CMAKE_COMMAND} -E rm -rf eigenfaces-model)
  set_tests_properties(example_eigenfaces_setup PROPERTIES FIXTURES_SETUP no_eigenfaces)
  set_tests_properties(example_eigenfaces PROPERTIES FIXTURES_REQUIRED no_eigenfaces)
endif()

iwmf_add_c_program(example_purify_ppm purify_ppm.c)
target_link_libraries(example_purify_ppm PRIVATE iwmf::c)
set_target_properties(example_purify_ppm PROPERTIES OUTPUT_NAME purify_ppm)
if(IWMF_BUILD_TESTS)
  add_test(NAME example_purify_ppm COMMAND bash -c "source \"$0\" && purifies_the_face purified.ppm \"$@\""
           ${PROJECT_SOURCE_DIR}/tests/c/common.bash ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:example_purify_ppm>)
endif()

if(TARGET iwmf::onnx)
  add_executable(guard guard.cpp)
  iwmf_configure_target(guard)
  target_link_libraries(guard PRIVATE iwmf::onnx)
  if(IWMF_BUILD_TESTS AND IWMF_SHARED_DATA)
    set(faces ${IWMF_SHARED_DATA}/faces)
    file(GLOB people RELATIVE ${faces}/tuning/enrolled ${faces}/tuning/enrolled/*.png)
    list(GET people 0 person)
    add_test(NAME example_guard
             COMMAND guard ${faces}/mobilefacenet.onnx ${faces}/tuning ${faces}/tuning/enrolled/${person}
                     ${faces}/tuning/enrolled/${person} ${faces}/tuning/attacked/${person})
    set_tests_properties(example_guard PROPERTIES PASS_REGULAR_EXPRESSION "enrolled/.*: accepted.*attacked/.*: rejected.*disagree")
  endif()

  find_package(OpenCV QUIET COMPONENTS imgproc objdetect)
  if(OpenCV_FOUND AND OpenCV_VERSION VERSION_GREATER_EQUAL 5)
    add_executable(login login.cpp)
    iwmf_configure_target(login)
    target_link_libraries(login PRIVATE iwmf::onnx ${OpenCV_LIBS})
  endif()
endif()

# Debian's libopencv-core-dev has no CMake package.
find_path(IWMF_OPENCV_INCLUDE_DIR opencv2/core.hpp PATH_SUFFIXES opencv4 opencv5)
find_library(IWMF_OPENCV_CORE opencv_core)
if(IWMF_OPENCV_INCLUDE_DIR AND IWMF_OPENCV_CORE)
  iwmf_add_example(opencv)
  target_include_directories(example_opencv SYSTEM PRIVATE ${IWMF_OPENCV_INCLUDE_DIR})
  target_link_libraries(example_opencv PRIVATE ${IWMF_OPENCV_CORE})
endif()
