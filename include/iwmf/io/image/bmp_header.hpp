#pragma once
// BMP has many headers. stb_image misreads some, and accepts a cut file, so it is given one checked form.

#include <array>
#include <bit>
#include <iwmf/io/image/limits.hpp>

namespace iwmf::detail::io {

struct BmpFile {
  Size size;
  unsigned bits = 0;
  bool top_down = false;
  std::array<std::uint32_t, 4> masks{};  ///< Red, green, blue and alpha; all 0 for the default.
  std::vector<std::uint32_t> palette{};  ///< 0xRRGGBB
  ByteView rows{};

  [[nodiscard]] std::uint64_t row_bytes() const { return (std::uint64_t{size.width} * bits + 31) / 32 * 4; }

  [[nodiscard]] bool grey() const {
    return bits <= 8 && std::all_of(palette.begin(), palette.end(),
                                    [](std::uint32_t colour) { return colour == (colour & 0xFFU) * 0x010101U; });
  }
};

inline BmpFile parse_bmp(ByteView file, const Admission& admit) {
  const auto field = [&](std::uint64_t offset, std::size_t size = 4) { return little_endian(file, offset, size); };
  const std::uint32_t header = field(14);
  const bool os2 = header == 12;
  if (!os2 && header != 40 && header != 52 && header != 56 && header != 108 && header != 124) {
    unsupported("BMP with a header of ", header, " bytes");
  }
  const std::int64_t height = static_cast<std::int32_t>(os2 ? field(20, 2) : field(22));
  BmpFile bmp{.size = {static_cast<std::size_t>(height < 0 ? -height : height), os2 ? field(18, 2) : field(18)},
              .bits = field(os2 ? 24 : 28, 2),
              .top_down = height < 0};
  admit(bmp.size);

  const std::uint32_t compression = os2 ? 0 : field(30);
  if (compression == 3 && (bmp.bits == 16 || bmp.bits == 32)) {
    bmp.masks = {field(54), field(58), field(62), header >= 56 ? field(66) : 0};
  } else if (compression != 0) {
    unsupported(compression <= 2 ? "run-length encoded BMP" : "compressed BMP");
  } else if (bmp.bits == 32 && (header < 56 || field(66) == 0)) {
    bmp.masks = {0xFF0000, 0xFF00, 0xFF, 0};  // the fourth byte is padding, unless a mask says that it is alpha
  }
  for (const std::uint32_t mask : bmp.masks) {
    if (std::popcount(mask) > 8) unsupported("BMP of more than 8 bits a channel");
  }
  if (bmp.bits != 1 && bmp.bits != 4 && bmp.bits != 8 && bmp.bits != 16 && bmp.bits != 24 && bmp.bits != 32) {
    unsupported("BMP of ", bmp.bits, " bits a pixel");
  }

  const std::uint32_t start = field(10);
  const std::size_t entry = os2 ? 3 : 4;
  if (start < 14 + header + (bmp.bits <= 8 ? entry : 0)) damaged("BMP", "its pixels start inside its header");
  if (bmp.bits <= 8) {
    const std::size_t colours = std::min<std::size_t>(1U << bmp.bits, (start - 14 - header) / entry);
    for (std::size_t i = 0; i < colours; ++i) bmp.palette.push_back(field(14 + header + i * entry, 3));
  }
  if (bmp.row_bytes() > file.size() / bmp.size.height) throw CutOff();
  const std::uint64_t last_row = (std::uint64_t{bmp.size.width} * bmp.bits + 7) / 8;  // its padding may be left out
  bmp.rows = slice(file, start, bmp.row_bytes() * (bmp.size.height - 1) + last_row);
  return bmp;
}

/// The file with a full palette, and the shortest header that holds its masks.
inline Bytes canonical_bmp(const BmpFile& bmp) {
  const bool masked = bmp.masks != std::array<std::uint32_t, 4>{};
  const std::size_t header = masked ? 108 : 40;
  const std::size_t colours = bmp.bits <= 8 ? 1U << bmp.bits : 0;
  const std::size_t start = 14 + header + 4 * colours;
  Bytes file{'B', 'M'};
  file.reserve(start + bmp.rows.size() + 3);
  const auto add = [&](std::initializer_list<std::uint64_t> fields) {
    for (const std::uint64_t value : fields) append_little_endian(file, value, 4);
  };
  constexpr std::uint64_t one_plane = 1;
  add({start + bmp.rows.size(), 0, start, header, bmp.size.width, bmp.top_down ? 0 - bmp.size.height : bmp.size.height,
       one_plane | bmp.bits << 16U, masked ? 3U : 0U, bmp.rows.size()});
  file.resize(54);
  if (masked) add({bmp.masks[0], bmp.masks[1], bmp.masks[2], bmp.masks[3]});
  file.resize(14 + header);
  for (const std::uint32_t colour : bmp.palette) add({colour});
  file.resize(start);
  append(file, bmp.rows);
  file.resize(start + bmp.row_bytes() * bmp.size.height);
  return file;
}

}  // namespace iwmf::detail::io
