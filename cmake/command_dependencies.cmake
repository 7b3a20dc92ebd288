# What only the purify command and its tests need.
enable_language(C)  # the find modules of C libraries use it
list(APPEND CMAKE_PREFIX_PATH ${IWMF_BUILT_PREFIX})

iwmf_need_headers(CLI11::CLI11 CLI11 https://github.com/CLIUtils/CLI11.git v2.4.2 include)

# iwmf_need_library(package repository tag [its CMake's arguments...])
macro(iwmf_need_library package)
  find_package(${package} QUIET MODULE)
  if(NOT ${package}_FOUND)
    iwmf_fetch_and_build(${package} ${ARGN})
    find_package(${package} REQUIRED MODULE)
  endif()
endmacro()

list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
iwmf_need_library(ZLIB https://github.com/madler/zlib.git v1.3.1 -DZLIB_BUILD_EXAMPLES=OFF)
iwmf_need_library(PNG https://github.com/pnggroup/libpng.git v1.6.43 -DPNG_SHARED=OFF -DPNG_TESTS=OFF -DPNG_TOOLS=OFF)
iwmf_need_library(JPEG https://github.com/libjpeg-turbo/libjpeg-turbo.git 3.0.3 -DENABLE_SHARED=OFF
                  -DWITH_TURBOJPEG=OFF)
iwmf_need_library(WebP https://github.com/webmproject/libwebp.git v1.4.0 -DWEBP_BUILD_ANIM_UTILS=OFF
                  -DWEBP_BUILD_CWEBP=OFF -DWEBP_BUILD_DWEBP=OFF -DWEBP_BUILD_EXTRAS=OFF -DWEBP_BUILD_GIF2WEBP=OFF
                  -DWEBP_BUILD_IMG2WEBP=OFF -DWEBP_BUILD_VWEBP=OFF -DWEBP_BUILD_WEBPINFO=OFF -DWEBP_BUILD_WEBPMUX=OFF)

add_library(iwmf_codecs INTERFACE IMPORTED)
target_link_libraries(iwmf_codecs INTERFACE PNG::PNG ZLIB::ZLIB JPEG::JPEG ${WebP_LIBRARIES})
target_include_directories(iwmf_codecs INTERFACE ${WebP_INCLUDE_DIR})

# Optional, and never fetched. Without one, purify refuses that type of file by name.
set(IWMF_OPTIONAL_CODECS "")
foreach(package IN ITEMS TIFF GIF HEIF AVIF)
  find_package(${package} QUIET MODULE)
  if(${package}_FOUND)
    list(APPEND IWMF_OPTIONAL_CODECS ${package})
  else()
    message(STATUS "purify will not read ${package} files: their library was not found")
  endif()
endforeach()

# Optional too: a private copy of a TLS library would miss the system's certificates and security updates.
find_package(CURL QUIET)
find_package(OpenSSL QUIET COMPONENTS Crypto)
set(IWMF_DOWNLOADS FALSE)
if(TARGET CURL::libcurl AND TARGET OpenSSL::Crypto)
  set(IWMF_DOWNLOADS TRUE)
else()
  message(STATUS "purify will not download models: libcurl or OpenSSL was not found")
endif()
