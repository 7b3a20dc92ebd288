#pragma once
// Stepping through a JPEG file, past the padding and stray bytes that libjpeg passes over.

#include <algorithm>
#include <iwmf/io/files/byte_view.hpp>

namespace iwmf::detail::io {

inline constexpr std::uint8_t jpeg_end_of_image = 0xD9, jpeg_start_of_scan = 0xDA;

constexpr bool is_restart_marker(std::uint8_t code) { return code >= 0xD0 && code <= 0xD7; }

/// The offset of the next marker after up to `restarts` restart markers, or else the size of the file.
inline std::size_t next_jpeg_marker(ByteView file, std::size_t offset, std::size_t restarts = SIZE_MAX) {
  for (;; ++offset) {
    offset = as_text(file).find('\xFF', offset);
    if (offset >= file.size() - 1) return file.size();
    const std::uint8_t code = file[offset + 1];
    if (is_restart_marker(code) ? restarts-- == 0 : code > 1 && code != 0xFF) return offset;
  }
}

/// The marker at this offset, its length and its data.
inline ByteView jpeg_segment(ByteView file, std::size_t offset) {
  return slice(file, offset, 2 + std::max(2U, big_endian(file, offset + 2, 2)));
}

}  // namespace iwmf::detail::io
