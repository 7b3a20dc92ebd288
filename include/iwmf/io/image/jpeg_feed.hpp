#pragma once

#include <algorithm>
#include <iwmf/io/image/jpeg_segments.hpp>

namespace iwmf::detail::io {

/// Hands a JPEG file to stb_image through its callbacks, and watches where each scan ends.
///
/// Left alone, stb_image fills a scan that is too short with grey, and 2.27 refuses one that is followed by stray
/// bytes, as some cameras write. It asks for the end of the file only when it has all of a scan and looks for the
/// next marker. So coded data goes out a byte at a time, followed by zeros: that question skips what is left of
/// both, and a decoder that uses up the zeros without asking has run out of data.
class JpegFeed {
 public:
  explicit JpegFeed(const JpegFile& jpeg) : parts_(jpeg.parts) {}

  /// Copies up to `size` bytes, and returns their count.
  std::size_t read(std::uint8_t* target, std::size_t size) {
    if (in_scan_) {
      const ByteView data = parts_.front().bytes;
      if (offset_ < data.size() + zeros) {
        *target = offset_ < data.size() ? data[offset_] : 0;
        ++offset_;
        return 1;
      }
      lost_data_ = true;
      next_part();
    }
    std::size_t count = 0;
    while (count < size && !parts_.empty() && !in_scan_) {
      target[count++] = parts_.front().bytes[offset_++];
      if (offset_ == parts_.front().bytes.size()) next_part();
    }
    return count;
  }

  void skip(std::size_t count) {
    for (std::uint8_t byte = 0; count > 0 && read(&byte, 1) == 1;) --count;
  }

  bool at_end() {
    if (in_scan_ && offset_ > 0) {
      // stb_image also gives up on a scan when a restart marker is out of place.
      const ByteView data = parts_.front().bytes;
      for (std::size_t i = offset_; i + 2 < data.size(); ++i) {
        if (data[i] == 0xFF && is_restart_marker(data[i + 1])) lost_data_ = true;
      }
      next_part();
    }
    return parts_.empty();
  }

  [[nodiscard]] bool lost_data() const { return lost_data_; }

 private:
  static constexpr std::size_t zeros = 8;  // the decoder reads up to four bytes ahead

  void next_part() {
    parts_ = parts_.subspan(1);
    offset_ = 0;
    in_scan_ = !parts_.empty() && parts_.front().coded;
  }

  std::span<const JpegPart> parts_;
  std::size_t offset_ = 0;
  bool in_scan_ = false, lost_data_ = false;
};

}  // namespace iwmf::detail::io
