#pragma once
// What HEIC and AVIF share. Their own boxes turn the image; an EXIF orientation only repeats them, and is ignored.

#include <set>

#include "codec.hpp"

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

/// Calls `visit(type, content)` for each box of a list, up to one that is cut off or needs a 64-bit size.
template <class Visit>
void for_each_heif_box(io::ByteView boxes, const Visit& visit) {
  while (boxes.size() >= 8) {
    const std::size_t size = io::big_endian(boxes, 0, 4);
    if (size < 8 || size > boxes.size()) return;
    visit(io::as_text(boxes.subspan(4, 4)), boxes.subspan(8, size - 8));
    boxes = boxes.subspan(size);
  }
}

/// The images that are neither hidden, nor a thumbnail, an alpha plane or a tile of another.
inline std::size_t count_avif_images(io::ByteView file) {
  std::set<std::uint32_t> images, parts;
  const auto after = [](io::ByteView box, std::size_t size) { return box.subspan(std::min(size, box.size())); };
  const auto read_item = [&](std::string_view, io::ByteView item) {
    const std::size_t id_size = io::big_endian(item, 0, 1) == 2 ? 2 : 4;
    const bool image = io::has_at(item, 6 + id_size, "av01") || io::has_at(item, 6 + id_size, "grid");
    if (image && item[3] % 2 == 0) images.insert(io::big_endian(item, 4, id_size));
  };
  const auto read_list = [&](std::string_view list, io::ByteView box) {
    const std::size_t number_size = !box.empty() && box[0] == 0 ? 2 : 4;
    if (list == "iinf") for_each_heif_box(after(box, 4 + number_size), read_item);
    if (list != "iref") return;
    for_each_heif_box(after(box, 4), [&](std::string_view link, io::ByteView ids) {
      if (link == "thmb" || link == "auxl") parts.insert(io::big_endian(ids, 0, number_size));
      for (std::size_t i = number_size + 2; link == "dimg" && i < ids.size(); i += number_size) {
        parts.insert(io::big_endian(ids, i, number_size));
      }
    });
  };
  for_each_heif_box(file, [&](std::string_view type, io::ByteView box) {
    if (type == "meta") for_each_heif_box(after(box, 4), read_list);
  });
  std::erase_if(images, [&](std::uint32_t id) { return parts.contains(id); });
  return images.size();
}

inline void check_one_image(io::Format format, std::size_t count) {
  if (count <= 1) return;
  fail("the ", io::format_name(format), " file holds ", count,
       " images; split it first, for example with: magick IN image%d.png");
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

/// The EXIF number of quarter turns to the left, followed by no flip (0), one top to bottom (1), or left to right (2).
inline unsigned orientation_of_turns(std::size_t turns, std::size_t flip) {
  constexpr std::array<std::array<unsigned, 3>, 4> numbers{{{1, 4, 2}, {8, 5, 7}, {3, 2, 4}, {6, 7, 5}}};
  return numbers[turns % 4][flip];
}

}  // namespace purify
