#pragma once
// The structure of a JPEG file: which kind it is, whether it is whole, and the parts that a decoder needs.
// Where stb_image is stricter than libjpeg, or guesses otherwise, a part is put in the form on which they agree.

#include <iwmf/io/image/jpeg_frame.hpp>
#include <numeric>

namespace iwmf::detail::io {

inline constexpr std::size_t max_jpeg_segments = 10'000;
inline constexpr std::size_t max_jpeg_scans = 100;  // each costs a pass over the image; encoders write about ten

struct JpegPart {
  Bytes segment;
  ByteView coded{};  ///< After a scan's header, its compressed data.
};

struct JpegFile {
  Size size;
  std::vector<JpegPart> parts{};  ///< Without stray bytes, and with no metadata but the colour profile.
  bool standard_tables = false;   ///< It leaves out the Huffman tables of the standard, as Motion JPEG does.
  bool ended = true;              ///< If no marker follows the last scan, only decoding shows whether it is whole.
  bool arithmetic = false;

  [[noreturn]] void lacks_data() const {
    if (!ended) throw CutOff();
    damaged("JPEG", "part of its image data is missing");
  }
};

class JpegParser {
 public:
  JpegParser(ByteView file, const Admission& admit) : file_(file), admit_(admit) {}

  /// Stops after the last coefficient: phones put previews and videos there, with or without an end marker.
  JpegFile parse() && {
    jpeg_.parts.push_back({{0xFF, 0xD8}});
    std::size_t offset = next_jpeg_marker(file_, 2);
    for (std::size_t count = 0; !frame_.finished() && slice(file_, offset, 2)[1] != jpeg_end_of_image; ++count) {
      if (count == max_jpeg_segments) fail("the JPEG file has more than the limit of ", count, " segments");
      const ByteView segment = jpeg_segment(file_, offset);
      offset += segment.size();
      if (segment[1] == jpeg_start_of_scan) {
        offset += read_scan(segment, offset);
      } else if (read_segment(segment[1], segment.subspan(4))) {
        jpeg_.parts.push_back({{segment.begin(), segment.end()}});
      }
      offset = next_jpeg_marker(file_, offset);
    }
    // In a Huffman code, every 8 x 8 block takes a bit at least. This spares decoding a huge image that is not there.
    const bool too_short = !jpeg_.arithmetic && coded_bytes_ < frame_.size.height * frame_.size.width / 64 / 8;
    if (scans_ == 0 || !frame_.all_started() || too_short) jpeg_.lacks_data();
    jpeg_.size = frame_.size;
    jpeg_.parts.push_back({{0xFF, jpeg_end_of_image}});
    return std::move(jpeg_);
  }

 private:
  /// Returns whether the decoder needs the segment.
  bool read_segment(std::uint8_t code, ByteView data) {
    if (code == 0xF7) unsupported("JPEG-LS");
    if (code == 0xE0 && has_at(data, 0, {"JFIF\0", 5})) jfif_ = true;
    if (code == 0xEE && has_at(data, 0, "Adobe") && data.size() >= 12) adobe_transform_ = data[11];
    if (code == 0xC4) {
      read_huffman_tables(data);
    } else if (code == 0xDB) {
      for (std::size_t i = 0; i < data.size(); i += data[i] < 16 ? 65U : 129U) quantisation_tables_.set(data[i] % 16U);
    } else if (code == 0xDD) {
      if (data.size() != 2) damaged("JPEG", "its restart interval is invalid");
      restart_interval_ = big_endian(data, 0, 2);
    } else if (code >= 0xC0 && code <= 0xCF && code != 0xCC) {
      if (!frame_.components.empty()) damaged("JPEG", "it has two frame headers");
      frame_ = parse_jpeg_frame(code, data, admit_);
      frame_part_ = jpeg_.parts.size();
      jpeg_.arithmetic = code >= 0xC8;
    } else {
      return code == 0xCC || (code == 0xE2 && has_at(data, 0, "ICC_PROFILE"));  // the first is arithmetic coding's
    }
    return true;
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

  /// Decides the colour space as libjpeg does, and renames the components so that stb_image agrees.
  void settle_colours() {
    const std::vector<JpegComponent>& all = frame_.components;
    if (all.size() == 3 && !jfif_) {
      const bool named_rgb = all[0].id == 'R' && all[1].id == 'G' && all[2].id == 'B';
      if (adobe_transform_ ? *adobe_transform_ == 0 : named_rgb) names_ = "RGB";
    }
    for (std::size_t i = 0; i < all.size(); ++i) jpeg_.parts[frame_part_].segment[10 + 3 * i] = as_bytes(names_)[i];
    if (all.size() != 4) return;
    if (!adobe_transform_) unsupported("four-component JPEG without Adobe's colour marker");
    const std::uint8_t ycck = *adobe_transform_ == 0 ? 0 : 2;
    jpeg_.parts.push_back({{0xFF, 0xEE, 0, 14, 'A', 'd', 'o', 'b', 'e', 0, 100, 0, 0, 0, 0, ycck}});
  }

  void need_huffman_table(unsigned table) {
    if (huffman_tables_[table] || jpeg_.arithmetic) return;
    if (table % 16 > 1) damaged("JPEG", "a Huffman table is missing");
    jpeg_.standard_tables = true;
  }

  /// Takes the component whose id and tables are at `entry`. Some cameras give them all one id; then order decides.
  const JpegComponent& scan_component(std::span<std::uint8_t> entry, ByteView band, std::bitset<4>& taken) {
    std::vector<JpegComponent>& all = frame_.components;
    std::size_t index = 0;
    while (index < all.size() && (taken[index] || all[index].id != entry[0])) ++index;
    if (index == all.size()) damaged("JPEG", "a scan names an unknown component");
    taken.set(index);
    entry[0] = as_bytes(names_)[index];

    JpegComponent& component = all[index];
    if (!quantisation_tables_[component.quantisation_table]) damaged("JPEG", "a quantisation table is missing");
    if (band[0] == 0 && band[2] < 16) {
      need_huffman_table(entry[1] / 16U);
      component.started = true;
    }
    if (band[1] != 0) need_huffman_table(16 + entry[1] % 16U);
    for (std::size_t k = band[0]; band[2] % 16 == 0 && k <= band[1] && k < 64; ++k) component.finished.set(k);
    return component;
  }

  /// Returns the size of the coded data, which starts at `start`.
  std::size_t read_scan(ByteView segment, std::size_t start) {
    if (frame_.components.empty() || segment.size() < 10 || segment.size() != 8 + 2U * segment[4]) {
      damaged("JPEG", "a scan header is invalid, or comes too early");
    }
    if (++scans_ > max_jpeg_scans) fail("the JPEG file has more than the limit of ", max_jpeg_scans, " scans");
    if (scans_ == 1) settle_colours();
    Bytes header(segment.begin(), segment.end());
    const std::span<std::uint8_t> band = std::span(header).last(3);
    if (!frame_.progressive) std::copy_n(std::array<std::uint8_t, 3>{0, 63, 0}.begin(), 3, band.begin());
    std::bitset<4> taken;
    const JpegComponent* last = nullptr;
    for (std::size_t i = 5; i + 3 < header.size(); i += 2) last = &scan_component({&header[i], 2}, band, taken);

    const std::size_t units = frame_.units(taken.count() == 1 ? last : nullptr);
    const std::size_t end =
        next_jpeg_marker(file_, start, restart_interval_ == 0 ? 0 : (units - 1) / restart_interval_);
    ByteView coded = file_.subspan(start, end - start);
    while (!coded.empty() && coded.back() == 0xFF) coded = coded.first(coded.size() - 1);  // fill before the marker
    jpeg_.parts.push_back({std::move(header), coded});
    jpeg_.ended = end < file_.size();
    coded_bytes_ += coded.size();
    return end - start;
  }

  ByteView file_;
  Admission admit_;
  JpegFile jpeg_;
  JpegFrame frame_;
  std::string_view names_ = "1234";
  std::bitset<256> huffman_tables_, quantisation_tables_;
  std::optional<std::uint8_t> adobe_transform_;
  std::size_t frame_part_ = 0, restart_interval_ = 0, scans_ = 0, coded_bytes_ = 0;
  bool jfif_ = false;
};

}  // namespace iwmf::detail::io

namespace iwmf::io {
using detail::io::JpegFile, detail::io::JpegParser;  // for a program with a decoder of its own
}
