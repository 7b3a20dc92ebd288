#pragma once
// A private copy of stb_image and stb_image_write in each unit, apart from any copy of the user's.

// What stb includes, so that none of it lands in the namespace below.
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#if defined(__SSE2__) || defined(_M_X64)
#include <emmintrin.h>
#endif
#ifdef _MSC_VER
#include <intrin.h>
#endif

namespace iwmf::detail::io {

/// The largest block that stb_image may grow. It would inflate a small PNG file without end.
inline thread_local size_t stb_block_limit = 0;

/// Tells a lack of memory from a damaged file, which stb_image reports alike.
inline thread_local bool stb_out_of_memory = false;

inline void* stb_allocated(void* block) {
  if (block == nullptr) stb_out_of_memory = true;
  return block;
}

inline void* stb_reallocate(void* block, size_t size) {
  return size > stb_block_limit ? nullptr : stb_allocated(realloc(block, size));
}

}  // namespace iwmf::detail::io

// The user's own settings are put aside, and restored below. In stb's code, stbi__err is a function and then a macro.
// clang-format off
#define IWMF_DETAIL_STB_MACROS(X) \
  X(STBI_INCLUDE_STB_IMAGE_H) X(INCLUDE_STB_IMAGE_WRITE_H) X(STBI_NEON) X(STB_IMAGE_IMPLEMENTATION) \
  X(STB_IMAGE_WRITE_IMPLEMENTATION) X(STB_IMAGE_WRITE_STATIC) X(STBIDEF) X(STBIWDEF) X(STBI_NO_STDIO) \
  X(STBI_WRITE_NO_STDIO) X(STBI_NO_LINEAR) X(STBI_NO_HDR) X(STBI_NO_GIF) X(STBI_NO_PIC) X(STBI_NO_PNM) \
  X(STBI_NO_PSD) X(STBI_NO_TGA) X(STBI_ASSERT) X(STBI_MALLOC) X(STBI_REALLOC) X(STBI_REALLOC_SIZED) \
  X(STBI_FREE) X(stbi__err)
// clang-format on
#define IWMF_DETAIL_PRAGMA(text) _Pragma(#text)
#define IWMF_DETAIL_PUSH_MACRO(name) IWMF_DETAIL_PRAGMA(push_macro(#name))
#define IWMF_DETAIL_POP_MACRO(name) IWMF_DETAIL_PRAGMA(pop_macro(#name))
IWMF_DETAIL_STB_MACROS(IWMF_DETAIL_PUSH_MACRO)
#undef STBI_INCLUDE_STB_IMAGE_H
#undef INCLUDE_STB_IMAGE_WRITE_H
#undef STBI_NEON
#undef STB_IMAGE_IMPLEMENTATION
#undef STB_IMAGE_WRITE_IMPLEMENTATION
#undef STB_IMAGE_WRITE_STATIC
#undef STBIDEF
#undef STBIWDEF
#undef STBI_NO_STDIO
#undef STBI_WRITE_NO_STDIO
#undef STBI_NO_LINEAR
#undef STBI_NO_HDR
#undef STBI_NO_GIF
#undef STBI_NO_PIC
#undef STBI_NO_PNM
#undef STBI_NO_PSD
#undef STBI_NO_TGA
#undef STBI_ASSERT
#undef STBI_MALLOC
#undef STBI_REALLOC
#undef STBI_REALLOC_SIZED
#undef STBI_FREE
#undef stbi__err

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#define STBIDEF extern "C++" inline  // keeps the names inside the unnamed namespace
#define STBIWDEF extern "C++" inline
#define STBI_NO_STDIO
#define STBI_WRITE_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_NO_HDR
#define STBI_NO_GIF
#define STBI_NO_PIC
#define STBI_NO_PNM
#define STBI_NO_PSD
#define STBI_NO_TGA
#define STBI_ASSERT(condition) static_cast<void>(0)       // a damaged file can trip them
#define STBI_MALLOC(size) stb_allocated(calloc(size, 1))  // so that no file can show an earlier image
#define STBI_REALLOC(block, size) stb_reallocate(block, size)
#define STBI_FREE(block) free(block)

#ifdef __GNUC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wsign-conversion"
#pragma GCC diagnostic ignored "-Wunused-function"
#endif

namespace iwmf::detail::io::stb {
namespace {
#if __has_include(<stb_image.h>) && __has_include(<stb_image_write.h>)
#include <stb_image.h>
#include <stb_image_write.h>
#else
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>
#endif
}  // namespace
}  // namespace iwmf::detail::io::stb

#ifdef __GNUC__
#pragma GCC diagnostic pop
#endif

IWMF_DETAIL_STB_MACROS(IWMF_DETAIL_POP_MACRO)
