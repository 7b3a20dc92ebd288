#pragma once

#include <algorithm>
#include <iwmf/io/image/jpeg_segments.hpp>

namespace iwmf::detail::io {

/// Hands a JPEG file to stb_image through its callbacks, and watches where each scan ends.
///
/// Left alone, stb_image fills a scan that is too short with grey, and 2.27 refuses one that is followed by stray
/// bytes, as some cameras write. It asks for the end of the file only when it has all of a scan and looks for the
/// next marker. So coded data goes out a byte at a time, followed by padding: that question skips what is left of
/// both, and a decoder that uses up the padding without asking has run out of data.
class JpegFeed {
 public:
  explicit JpegFeed(const JpegFile& jpeg) : jpeg_(jpeg), parts_(jpeg.parts) {}

  /// Copies up to `size` bytes, and returns their count.
  std::size_t read(std::uint8_t* target, std::size_t size) {
    if (in_scan_) {
      const ByteView data = parts_.front().coded;
      if (offset_ < data.size() + padding) {
        *target = offset_ < data.size() ? data[offset_] : padding_at(offset_ - data.size());
        ++offset_;
        return 1;
      }
      lost_data_ = true;
      next_part();
    }
    std::size_t count = 0;
    while (count < size && !parts_.empty() && !in_scan_) {
      const Bytes& segment = parts_.front().segment;
      target[count++] = segment[offset_++];
      if (offset_ < segment.size()) continue;
      offset_ = 0;
      in_scan_ = segment[1] == jpeg_start_of_scan;
      if (!in_scan_) next_part();
    }
    return count;
  }

  void skip(std::size_t count) {
    for (std::uint8_t byte = 0; count > 0 && read(&byte, 1) == 1;) --count;
  }

  bool at_end() {
    if (in_scan_ && offset_ > 0) {
      // stb_image also gives up on a scan when a restart marker is out of place.
      const ByteView data = parts_.front().coded;
      if (offset_ < data.size() && next_jpeg_marker(data, offset_, 0) < data.size()) lost_step_ = true;
      next_part();
    }
    return parts_.empty();
  }

  /// Refuses what the decoder has filled in. `decoded` says whether it gave an image.
  void check(bool decoded) const {
    const bool failed_in_padding = !decoded && in_scan_ && offset_ > parts_.front().coded.size();
    if (lost_step_) damaged("JPEG", "a restart marker is out of place, or has stray bytes before it");
    if (lost_data_ || failed_in_padding) jpeg_.lacks_data();
  }

 private:
  static constexpr std::size_t padding = 8;  // the decoder reads up to four bytes ahead

  /// Zeros forgive an encoder that left out its last bits. A file that may be cut off gets ones, which are no code.
  [[nodiscard]] std::uint8_t padding_at(std::size_t index) const { return !jpeg_.ended && index % 2 == 0 ? 0xFF : 0; }

  void next_part() {
    parts_ = parts_.subspan(1);
    offset_ = 0;
    in_scan_ = false;
  }

  const JpegFile& jpeg_;
  std::span<const JpegPart> parts_;
  std::size_t offset_ = 0;
  bool in_scan_ = false, lost_data_ = false, lost_step_ = false;
};

}  // namespace iwmf::detail::io
