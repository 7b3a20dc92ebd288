#pragma once
// What HEIC and AVIF share. Their own boxes turn the image; an EXIF orientation only repeats them, and is ignored.

#include "picture.hpp"

namespace purify {

/// Whether the file ends before its description or its data do.
inline bool is_cut_heif(io::ByteView file) {
  bool has_data = false;
  while (file.size() >= 8) {
    std::uint64_t size = io::big_endian(file, 0, 4);
    if (size == 1) size = std::uint64_t{io::big_endian(file, 8, 4)} << 32U | io::big_endian(file, 12, 4);
    const bool data = io::has_at(file, 4, "mdat");
    if (size > file.size()) return data || io::has_at(file, 4, "meta") || io::has_at(file, 4, "ftyp");
    if (size < 8) return false;
    // A small image may keep its data inside the description.
    has_data = has_data || data || io::as_text(file.first(size)).find("idat") != std::string_view::npos;
    file = file.subspan(size);
  }
  return !has_data;
}

/// Wide gamuts and HDR are often stated by the code points of ITU-T H.273, which PNG has a chunk for.
inline ColourProfile profile_of_code_points(unsigned primaries, unsigned transfer) {
  constexpr unsigned bt709 = 1, unspecified = 2, srgb = 13;
  if (primaries == 0 || transfer == 0 || primaries == unspecified || transfer == unspecified) return {};
  if (primaries == bt709 && (transfer == srgb || transfer == bt709)) return {};
  constexpr std::uint8_t rgb = 0, full_range = 1;
  ColourProfile profile;
  profile.png_chunks["cICP"] = {static_cast<std::uint8_t>(primaries), static_cast<std::uint8_t>(transfer), rgb,
                                full_range};
  return profile;
}

}  // namespace purify
