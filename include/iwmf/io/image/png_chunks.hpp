#pragma once
// The structure of a PNG file. stb_image checks no checksum, and reads an animation as its first frame.

#include <array>
#include <iwmf/io/image/exif.hpp>
#include <iwmf/io/image/format.hpp>
#include <iwmf/io/image/limits.hpp>

namespace iwmf::detail::io {

inline std::uint32_t png_checksum(ByteView bytes) {
  static constexpr auto table = [] {
    std::array<std::uint32_t, 256> remainders{};
    for (std::uint32_t byte = 0; byte < remainders.size(); ++byte) {
      std::uint32_t value = byte;
      for (int bit = 0; bit < 8; ++bit) value = (value >> 1U) ^ ((value & 1U) != 0 ? 0xEDB88320U : 0U);
      remainders[byte] = value;
    }
    return remainders;
  }();
  std::uint32_t crc = ~0U;
  for (const std::uint8_t byte : bytes) crc = table[(crc ^ byte) & 0xFFU] ^ (crc >> 8U);
  return ~crc;
}

/// Calls `visit(type, data)` for each chunk up to IEND, once it has passed its checksum.
template <class Visit>
void for_each_png_chunk(ByteView file, const Visit& visit) {
  for (std::uint64_t offset = 8;;) {
    const ByteView chunk = slice(file, offset + 4, std::uint64_t{big_endian(file, offset, 4)} + 4);
    if (png_checksum(chunk) != big_endian(file, offset + 4 + chunk.size(), 4)) {
      damaged("PNG", "the chunk at byte ", offset, " has a wrong checksum");
    }
    if (has_at(chunk, 0, "IEND")) return;
    visit(as_text(chunk.first(4)), chunk.subspan(4));
    offset += chunk.size() + 8;
  }
}

struct PngFile {
  Size size;
  unsigned depth = 0;
  unsigned orientation = 1;
};

inline bool png_depth_fits(unsigned colour_type, unsigned depth) {
  const bool packed = depth == 1 || depth == 2 || depth == 4;
  if (colour_type == 0) return packed || depth == 8 || depth == 16;
  if (colour_type == 3) return packed || depth == 8;
  return (colour_type == 2 || colour_type == 4 || colour_type == 6) && (depth == 8 || depth == 16);
}

inline PngFile parse_png(ByteView file, const ImageLimits& limits) {
  PngFile png;
  for_each_png_chunk(file, [&](std::string_view type, ByteView data) {
    if (type == "CgBI") unsupported("Apple's CgBI variant of PNG");
    if ((type == "IHDR") != (png.depth == 0)) damaged("PNG", "it must start with one header chunk");
    if (type == "IHDR") {
      if (data.size() != 13 || !png_depth_fits(data[9], data[8])) damaged("PNG", "its colour type or depth is invalid");
      png = {.size = {big_endian(data, 4, 4), big_endian(data, 0, 4)}, .depth = data[8]};
      check_size(png.size, limits);
    }
    if (type == "acTL" && data.size() >= 4 && big_endian(data, 0, 4) > 1) {
      fail("animated PNG is not supported; split it first, for example with: ffmpeg -i IN frame%d.png");
    }
    if (type == "eXIf") png.orientation = exif_orientation(data);
  });
  if (png.depth == 0) damaged("PNG", "it has no header chunk");
  return png;
}

}  // namespace iwmf::detail::io
