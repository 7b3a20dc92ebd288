#pragma once
// PNG's chunk for an ICC profile. libpng's own functions refuse profiles that viewers take.

#include <zlib.h>

#include "picture.hpp"

namespace purify {

inline constexpr std::size_t max_profile_bytes = 16'000'000;  // about the most that JPEG can hold

/// An iCCP chunk is a name, two zeros and the compressed profile. Like a viewer, this ignores a broken one.
inline io::Bytes unpack_iccp(io::ByteView chunk) {
  const std::size_t name = io::as_text(chunk).find('\0');
  if (name == std::string_view::npos || name + 2 >= chunk.size()) return {};
  const io::ByteView packed = chunk.subspan(name + 2);
  for (std::size_t room = max_profile_bytes / 1024; room <= max_profile_bytes; room *= 4) {
    io::Bytes icc(room);
    uLongf size = room;
    const int result = uncompress(icc.data(), &size, packed.data(), packed.size());
    if (result == Z_BUF_ERROR) continue;
    icc.resize(result == Z_OK ? size : 0);
    return icc;
  }
  fail("the colour profile is larger than the limit of ", max_profile_bytes, " bytes");
}

inline io::Bytes pack_iccp(io::ByteView icc) {
  constexpr std::string_view name{"ICC profile\0\0", 13};
  uLongf size = compressBound(icc.size());
  io::Bytes chunk(name.begin(), name.end());
  chunk.resize(name.size() + size);
  if (compress(chunk.data() + name.size(), &size, icc.data(), icc.size()) != Z_OK) throw std::bad_alloc();
  chunk.resize(name.size() + size);
  return chunk;
}

}  // namespace purify
