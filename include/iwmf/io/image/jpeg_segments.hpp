#pragma once
// The structure of a JPEG file: which kind it is, whether it is whole, and the parts that a decoder needs.

#include <algorithm>
#include <bitset>
#include <iwmf/io/image/exif.hpp>
#include <iwmf/io/image/format.hpp>
#include <iwmf/io/image/limits.hpp>
#include <numeric>
#include <utility>

namespace iwmf::detail::io {

inline constexpr std::size_t max_jpeg_segments = 10'000;
inline constexpr std::size_t max_jpeg_scans = 100;  // each costs a pass over the image; encoders write about ten

struct JpegPart {
  ByteView bytes;
  bool coded = false;  ///< The compressed data of a scan, not a segment.
};

struct JpegFile {
  Size size;
  unsigned orientation = 1;
  std::vector<JpegPart> parts{};    ///< Without metadata and stray bytes.
  std::vector<ByteView> profile{};  ///< The pieces of the ICC profile, each after its number and their count.
};

constexpr bool is_restart_marker(std::uint8_t code) { return code >= 0xD0 && code <= 0xD7; }

/// The offset of the next marker other than a restart.
inline std::size_t next_jpeg_marker(ByteView file, std::size_t offset) {
  for (;; ++offset) {
    offset = as_text(file).find('\xFF', offset);
    if (offset >= file.size() - 1) throw CutOff();
    const std::uint8_t code = file[offset + 1];
    if (code != 0 && code != 0xFF && !is_restart_marker(code)) return offset;
  }
}

class JpegParser {
 public:
  JpegParser(ByteView file, const ImageLimits& limits) : file_(file), limits_(limits) {}

  JpegFile parse() && {
    jpeg_.parts.push_back({slice(file_, 0, 2)});
    std::size_t offset = next_jpeg_marker(file_, 2);
    for (std::size_t count = 0; file_[offset + 1] != end_of_image; ++count) {
      if (count == max_jpeg_segments) fail("the JPEG file has more than the limit of ", count, " segments");
      const ByteView segment = slice(file_, offset, 2 + big_endian(file_, offset + 2, 2));
      if (segment.size() < 4) damaged("JPEG", "the segment at byte ", offset, " has no length");
      if (read_segment(segment[1], segment.subspan(4))) jpeg_.parts.push_back({segment});
      const std::size_t end = offset + segment.size();
      offset = next_jpeg_marker(file_, end);
      if (segment[1] == start_of_scan) add_coded_data(file_.subspan(end, offset - end));
    }
    jpeg_.parts.push_back({file_.subspan(offset, 2)});  // phones put previews and videos after it
    check_complete();
    return std::move(jpeg_);
  }

 private:
  static constexpr std::uint8_t end_of_image = 0xD9, start_of_scan = 0xDA;

  /// Returns whether the decoder needs the segment.
  bool read_segment(std::uint8_t code, ByteView data) {
    constexpr std::string_view profile_prefix{"ICC_PROFILE\0", 12};
    if (code == 0xC4) {
      read_huffman_tables(data);
    } else if (code >= 0xC0 && code <= 0xCF) {
      read_frame(code, data);
    } else if (code == start_of_scan) {
      read_scan_header(data);
    } else if (code == 0xF7) {
      unsupported("JPEG-LS");
    } else if (code == 0xDB) {
      quantised_ = true;
    } else if (code == 0xEE && has_at(data, 0, "Adobe")) {
      adobe_ = true;
    } else if (code == 0xE1 && has_at(data, 0, exif_prefix) && !std::exchange(exif_, true)) {
      jpeg_.orientation = exif_orientation(data);
    } else if (code == 0xE2 && has_at(data, 0, profile_prefix) && data.size() >= profile_prefix.size() + 2) {
      jpeg_.profile.push_back(data.subspan(profile_prefix.size()));
    }
    return code <= 0xE0 || code == 0xEE;  // JFIF and Adobe segments tell the colour space
  }

  void read_frame(std::uint8_t code, ByteView data) {
    if (code >= 0xC9) unsupported("arithmetic-coded JPEG");
    if (code == 0xC3) unsupported("lossless JPEG");
    if (code > 0xC3) unsupported("hierarchical JPEG");
    if (!components_.empty() || data.size() < 9 || data.size() != 6 + 3U * data[5]) {
      damaged("JPEG", "its frame header is invalid");
    }
    if (data[0] != 8) unsupported(int{data[0]}, "-bit JPEG");
    if (data[5] == 2 || data[5] > 4) unsupported("JPEG of ", int{data[5]}, " components");
    jpeg_.size = {big_endian(data, 1, 2), big_endian(data, 3, 2)};
    check_size(jpeg_.size, limits_);
    progressive_ = code == 0xC2;
    for (std::size_t i = 6; i < data.size(); i += 3) components_.push_back(data[i]);
  }

  /// stb_image 2.27 overruns its arrays on a table of more than 256 codes.
  void read_huffman_tables(ByteView data) {
    while (!data.empty()) {
      const std::size_t codes = data.size() < 17 ? 0 : std::accumulate(data.begin() + 1, data.begin() + 17, 0U);
      if (codes > 256 || data.size() < 17 + codes) damaged("JPEG", "a Huffman table is invalid");
      huffman_tables_.set(data[0]);
      data = data.subspan(17 + codes);
    }
  }

  void read_scan_header(ByteView data) {
    if (components_.empty() || !quantised_ || data.empty() || data.size() != 4 + 2U * data[0]) {
      damaged("JPEG", "a scan header is invalid, or comes too early");
    }
    if (huffman_tables_.none()) unsupported("Motion JPEG without Huffman tables");
    if (++scans_ > max_jpeg_scans) fail("the JPEG file has more than the limit of ", max_jpeg_scans, " scans");
    const ByteView band = data.last(3);
    const bool first_dc = !progressive_ || (band[0] == 0 && band[2] < 16);
    const bool has_ac = !progressive_ || band[0] != 0;
    for (std::size_t i = 1; i + 3 < data.size(); i += 2) {
      if ((first_dc && !huffman_tables_[data[i + 1] / 16U]) || (has_ac && !huffman_tables_[16 + data[i + 1] % 16U])) {
        damaged("JPEG", "a Huffman table is missing");
      }
      if (first_dc) scanned_.set(data[i]);
    }
  }

  void add_coded_data(ByteView data) {
    while (!data.empty() && data.back() == 0xFF) data = data.first(data.size() - 1);  // fill before the marker
    jpeg_.parts.push_back({data, true});
    coded_bytes_ += data.size();
  }

  void check_complete() const {
    // Every 8 x 8 block takes a bit at least. This spares decoding a huge image that is not there.
    const bool enough_data = coded_bytes_ >= jpeg_.size.height * jpeg_.size.width / 64 / 8;
    const bool all_scanned = std::all_of(components_.begin(), components_.end(), [&](auto id) { return scanned_[id]; });
    if (scans_ == 0 || !enough_data || !all_scanned) damaged("JPEG", "part of its image data is missing");
    if (components_.size() == 4 && !adobe_) unsupported("four-component JPEG without Adobe's colour marker");
  }

  ByteView file_;
  ImageLimits limits_;
  JpegFile jpeg_;
  Bytes components_;
  std::bitset<256> huffman_tables_, scanned_;
  std::size_t scans_ = 0, coded_bytes_ = 0;
  bool progressive_ = false, quantised_ = false, adobe_ = false, exif_ = false;
};

inline JpegFile parse_jpeg(ByteView file, const ImageLimits& limits) { return JpegParser(file, limits).parse(); }

}  // namespace iwmf::detail::io
