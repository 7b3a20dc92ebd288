#pragma once
// A JPEG file's markers, its frame header, and how much of the image its scans have covered.

#include <bitset>
#include <iwmf/io/image/limits.hpp>

namespace iwmf::detail::io {

inline constexpr std::uint8_t jpeg_end_of_image = 0xD9, jpeg_start_of_scan = 0xDA;

constexpr bool is_restart_marker(std::uint8_t code) { return code >= 0xD0 && code <= 0xD7; }

/// The offset of the next marker after up to `restarts` restart markers, or else the size of the file.
/// Like libjpeg, it passes over padding and stray bytes.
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

struct JpegComponent {
  std::uint8_t id = 0;
  std::size_t across = 1, down = 1;  ///< Its blocks in a unit of all components.
  std::uint8_t quantisation_table = 0;
  bool started = false;
  std::bitset<64> finished{};  ///< The coefficients whose last bit has come.
};

struct JpegFrame {
  Size size;
  bool progressive = false;
  std::vector<JpegComponent> components{};
  std::size_t across = 1, down = 1;  ///< The most of any component.

  [[nodiscard]] bool all_started() const {
    return std::all_of(components.begin(), components.end(), [](const auto& one) { return one.started; });
  }

  [[nodiscard]] bool finished() const {
    return !components.empty() &&
           std::all_of(components.begin(), components.end(), [](const auto& one) { return one.finished.all(); });
  }

  /// The minimum coded units in a scan of one component, or of several if `alone` is null.
  [[nodiscard]] std::size_t units(const JpegComponent* alone) const {
    const auto count = [](std::size_t pixels, std::size_t blocks) { return (pixels + 8 * blocks - 1) / (8 * blocks); };
    return count(size.width * (alone != nullptr ? alone->across : 1), across) *
           count(size.height * (alone != nullptr ? alone->down : 1), down);
  }
};

inline JpegFrame parse_jpeg_frame(std::uint8_t code, ByteView data, const Admission& admit) {
  const int process = code % 8;  // each has a code with Huffman coding, and one with arithmetic coding
  if (process > 2) unsupported(process == 3 ? "lossless JPEG" : "hierarchical JPEG");
  if (data.size() < 9 || data.size() != 6 + 3U * data[5]) damaged("JPEG", "its frame header is invalid");
  if (data[0] != 8) unsupported(int{data[0]}, "-bit JPEG");
  if (data[5] == 2 || data[5] > 4) unsupported("JPEG of ", int{data[5]}, " components");
  JpegFrame frame{.size = {big_endian(data, 1, 2), big_endian(data, 3, 2)}, .progressive = process == 2};
  if (frame.size.height == 0) fail("JPEG whose height comes after the picture, in a DNL segment, is not supported");
  admit(frame.size);

  for (std::size_t i = 6; i < data.size(); i += 3) {
    const JpegComponent component{data[i], data[i + 1] / 16U, data[i + 1] % 16U, data[i + 2]};
    frame.components.push_back(component);
    frame.across = std::max(frame.across, component.across);
    frame.down = std::max(frame.down, component.down);
  }
  for (const JpegComponent& one : frame.components) {
    if (one.across - 1 > 3 || one.down - 1 > 3) damaged("JPEG", "its frame header is invalid");
    if (frame.across % one.across + frame.down % one.down != 0) unsupported("JPEG with fractional sampling");
  }
  return frame;
}

}  // namespace iwmf::detail::io
