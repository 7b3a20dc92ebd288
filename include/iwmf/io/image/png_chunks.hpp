#pragma once
// The structure of a PNG file. stb_image checks no checksum, reads an animation as its first frame, and gives up on
// faults that viewers pass over, so it is given one checked form.

#include <array>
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

struct PngChunk {
  ByteView whole;  ///< Length, type, data and checksum.

  [[nodiscard]] std::string_view type() const { return as_text(whole.subspan(4, 4)); }
  [[nodiscard]] ByteView data() const { return whole.subspan(8, whole.size() - 12); }
  [[nodiscard]] bool sound() const {
    return png_checksum(whole.subspan(4, whole.size() - 8)) == big_endian(whole, whole.size() - 4, 4);
  }
};

/// Visits each whole chunk before IEND. Returns false if the file ends first.
template <class Visit>
bool for_each_png_chunk(ByteView file, const Visit& visit) {
  for (ByteView rest = file.subspan(8); !has_at(rest, 4, "IEND");) {
    if (rest.size() < 12 || big_endian(rest, 0, 4) > rest.size() - 12) return false;
    const PngChunk chunk{rest.first(std::size_t{big_endian(rest, 0, 4)} + 12)};
    visit(chunk);
    rest = rest.subspan(chunk.whole.size());
  }
  return true;
}

struct PngFile {
  Size size;
  unsigned depth = 0, colour_type = 0;
  ByteView header{}, palette{}, transparency{};
  Bytes compressed{};
  bool ended = false;  ///< Without IEND, only decoding shows whether every row is there.
};

inline bool png_depth_fits(unsigned colour_type, unsigned depth) {
  const bool packed = depth == 1 || depth == 2 || depth == 4;
  if (colour_type == 0) return packed || depth == 8 || depth == 16;
  if (colour_type == 3) return packed || depth == 8;
  return (colour_type == 2 || colour_type == 4 || colour_type == 6) && (depth == 8 || depth == 16);
}

inline PngFile parse_png_header(ByteView data, const Admission& admit) {
  if (data.size() != 13 || !png_depth_fits(data[9], data[8])) damaged("PNG", "its colour type or depth is invalid");
  if (data[10] != 0 || data[11] != 0 || data[12] > 1) damaged("PNG", "its header names an unknown method");
  const Size size{big_endian(data, 4, 4), big_endian(data, 0, 4)};
  admit(size);
  return {.size = size, .depth = data[8], .colour_type = data[9], .header = data};
}

/// Like libpng, this takes the first tRNS chunk that is in its place and fits the pixels.
inline bool takes_transparency(const PngFile& png, std::size_t size) {
  if (!png.transparency.empty() || !png.compressed.empty()) return false;
  if (png.colour_type == 3) return size <= std::min<std::size_t>(png.palette.size() / 3, 1U << png.depth);
  return (png.colour_type == 0 && size == 2) || (png.colour_type == 2 && size == 6);
}

inline PngFile parse_png(ByteView file, const Admission& admit) {
  PngFile png;
  png.ended = for_each_png_chunk(file, [&](const PngChunk& chunk) {
    const std::string_view type = chunk.type();
    const ByteView data = chunk.data();
    if ((type == "IHDR") != (png.depth == 0)) damaged("PNG", "it must start with one header chunk");
    if (!chunk.sound()) {
      if (type == "IHDR" || type == "PLTE" || type == "IDAT") damaged("PNG", "its ", type, " has a wrong checksum");
    } else if (type == "IHDR") {
      png = parse_png_header(data, admit);
    } else if (type == "PLTE") {
      if (png.colour_type != 3) return;  // a suggestion for displays with few colours
      if (data.size() > 768 || data.size() % 3 != 0) damaged("PNG", "its palette is invalid");
      png.palette = data;
    } else if (type == "IDAT") {
      append(png.compressed, data);
    } else if (type == "tRNS" && takes_transparency(png, data.size())) {
      png.transparency = data;
    } else if (type == "acTL" && data.size() >= 4 && big_endian(data, 0, 4) > 1) {
      several_frames(Format::png);
    } else if (type[0] >= 'A' && type[0] <= 'Z' && png.compressed.empty()) {
      unsupported("PNG with a critical chunk of an unknown type");
    }
  });
  if (png.compressed.empty() && !png.ended) throw CutOff();
  if (png.compressed.empty()) damaged("PNG", "it has no image data");
  if (png.colour_type == 3 && png.palette.empty()) damaged("PNG", "it has no palette");
  return png;
}

/// Only what decides the pixels, without checksums. Black fills the palette: stb_image leaves the rest unset.
inline Bytes canonical_png(const PngFile& png) {
  Bytes file{0x89, 'P', 'N', 'G', '\r', '\n', 0x1A, '\n'};
  file.reserve(png.compressed.size() + 2048);
  const auto add = [&](std::string_view type, ByteView data, std::size_t size) {
    append_little_endian(file, size, 4);
    std::reverse(file.end() - 4, file.end());
    append(file, as_bytes(type));
    append(file, data);
    file.resize(file.size() + size - data.size() + 4);
  };
  add("IHDR", png.header, png.header.size());
  if (!png.palette.empty()) add("PLTE", png.palette, 768);
  Bytes transparency(png.transparency.begin(), png.transparency.end());
  if (png.colour_type == 0 && png.depth < 8 && !transparency.empty()) {
    transparency[1] = static_cast<std::uint8_t>(transparency[1] % (1U << png.depth));  // libpng ignores higher bits
  }
  if (!transparency.empty()) add("tRNS", transparency, transparency.size());
  add("IDAT", png.compressed, png.compressed.size());
  add("IEND", {}, 0);
  return file;
}

}  // namespace iwmf::detail::io
