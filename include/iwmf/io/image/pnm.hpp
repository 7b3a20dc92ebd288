#pragma once
// PPM and PGM: three numbers, then the samples. stb_image misreads every maximum but 255.

#include <iwmf/io/image/limits.hpp>

namespace iwmf::detail::io {

inline constexpr std::size_t max_pnm_header_bytes = 65'536;
inline constexpr std::string_view pnm_spaces = " \t\r\n\v\f";

struct PnmFile {
  Shape shape{};
  unsigned maximum = 0;
  bool plain = false;  ///< The samples are decimal text.
  ByteView data{};
};

/// Removes a number from the front of the text, with the spaces and comments before it.
inline std::uint32_t take_pnm_number(std::string_view& text) {
  std::size_t i = text.find_first_not_of(pnm_spaces);
  while (i < text.size() && text[i] == '#') i = text.find_first_not_of(pnm_spaces, text.find_first_of("\r\n", i));
  if (i >= text.size()) throw CutOff();
  const std::size_t first = i;
  std::uint64_t value = 0;
  for (; i < text.size() && text[i] >= '0' && text[i] <= '9'; ++i) {
    value = value * 10 + static_cast<std::uint64_t>(text[i] - '0');
    if (value > UINT32_MAX) damaged("PPM or PGM", "a number is too large");
  }
  if (i == first) damaged("PPM or PGM", "it has other text where a number should be");
  text.remove_prefix(i);
  return static_cast<std::uint32_t>(value);
}

inline PnmFile parse_pnm(ByteView file, const Admission& admit) {
  const std::uint8_t kind = slice(file, 0, 2)[1];
  PnmFile pnm{.shape = {0, 0, kind == '3' || kind == '6' ? 3U : 1U}, .plain = kind < '5'};
  const std::string_view header = as_text(file).substr(0, max_pnm_header_bytes);
  std::string_view text = header.substr(2);
  try {
    pnm.shape[1] = take_pnm_number(text);
    pnm.shape[0] = take_pnm_number(text);
    pnm.maximum = take_pnm_number(text);
    if (text.empty()) throw CutOff();
  } catch (const CutOff&) {
    if (header.size() == file.size()) throw;
    throw OverLimit(join("the PPM or PGM header is longer than the limit of ", max_pnm_header_bytes, " bytes"));
  }
  admit({pnm.shape[0], pnm.shape[1]});
  if (pnm.maximum == 0 || pnm.maximum > 65'535 || pnm_spaces.find(text[0]) == std::string_view::npos) {
    damaged("PPM or PGM", "its maximum must be a number from 1 to 65535");
  }
  pnm.data = file.subspan(header.size() - text.size() + 1);
  const std::size_t pixel_bytes = pnm.shape[2] * (pnm.maximum > 255 && !pnm.plain ? 2 : 1);
  if (pnm.shape[0] * pnm.shape[1] > pnm.data.size() / pixel_bytes) throw CutOff();
  // A header written on Windows ends in two bytes.
  if (text.starts_with("\r\n") && pnm.data.size() > pnm.shape[0] * pnm.shape[1] * pixel_bytes) {
    pnm.data = pnm.data.subspan(1);
  }
  return pnm;
}

inline Image<float> pnm_image(const PnmFile& pnm) {
  auto image = Image<float>::from_shape(pnm.shape);
  std::string_view rest = as_text(pnm.data);
  const std::size_t sample_bytes = pnm.maximum > 255 ? 2 : 1;
  for (float& value : image.storage()) {
    const std::uint32_t sample = pnm.plain ? take_pnm_number(rest) : big_endian(as_bytes(rest), 0, sample_bytes);
    if (!pnm.plain) rest.remove_prefix(sample_bytes);
    if (sample > pnm.maximum) damaged("PPM or PGM", "a sample is ", sample, ", above its maximum of ", pnm.maximum);
    value = static_cast<float>(sample) / static_cast<float>(pnm.maximum);
  }
  if (pnm.plain && rest.empty()) throw CutOff();  // the last number may have lost digits
  if (rest.find_first_not_of(pnm_spaces) != std::string_view::npos) {
    fail("the PPM or PGM file holds more than its header says; if it is several images, split them with pamsplit");
  }
  return image;
}

inline Bytes encode_pnm(const Shape& shape, bool sixteen_bits, Bytes samples) {
  const std::string header =
      join(shape[2] == 1 ? "P5\n" : "P6\n", shape[1], ' ', shape[0], sixteen_bits ? "\n65535\n" : "\n255\n");
  samples.insert(samples.begin(), header.begin(), header.end());
  return samples;
}

}  // namespace iwmf::detail::io
