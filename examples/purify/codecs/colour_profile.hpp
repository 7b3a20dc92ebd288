#pragma once
// What a file says about the meaning of its colours. It is carried to the output, never applied.

#include <zlib.h>

#include <iwmf/io/image/jpeg_segments.hpp>
#include <iwmf/io/image/png_chunks.hpp>
#include <map>

#include "../options.hpp"

namespace purify {

inline constexpr std::size_t max_profile_bytes = 16'000'000;  // about the most that JPEG can hold

struct ColourProfile {
  io::Bytes icc{};
  std::map<std::string, io::Bytes> png_chunks{};  ///< PNG's other ways to say it, by their type.

  /// Empty unless the profile is for such pixels. One for CMYK does not describe the RGB that they have become.
  [[nodiscard]] io::ByteView icc_for(std::size_t channels) const {
    return io::has_at(icc, 16, channels <= 2 ? "GRAY" : "RGB ") ? io::ByteView(icc) : io::ByteView();
  }
};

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

inline ColourProfile png_profile(io::ByteView file) {
  ColourProfile profile;
  io::ByteView iccp;
  io::for_each_png_chunk(file, [&](std::string_view type, io::ByteView data) {
    if (type == "iCCP" && iccp.empty()) iccp = data;
    if (type == "sRGB" || type == "gAMA" || type == "cHRM" || type == "cICP") {
      profile.png_chunks.try_emplace(std::string(type), data.begin(), data.end());
    }
  });
  profile.icc = unpack_iccp(iccp);
  return profile;
}

inline ColourProfile jpeg_profile(io::JpegFile jpeg) {
  std::stable_sort(jpeg.profile.begin(), jpeg.profile.end(),
                   [](io::ByteView a, io::ByteView b) { return a[0] < b[0]; });
  ColourProfile profile;
  for (const io::ByteView piece : jpeg.profile) io::append(profile.icc, piece.subspan(2));
  // Pieces are missing if the profile is shorter than it says.
  if (profile.icc.size() < 4 || profile.icc.size() < io::big_endian(profile.icc, 0, 4)) return {};
  return profile;
}

}  // namespace purify
