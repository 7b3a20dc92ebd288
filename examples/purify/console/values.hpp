#pragma once
// The values of options. CLI11 alone would read -1 as a huge count, and 010 as eight.

#include <charconv>

#include "../options.hpp"

namespace purify {

inline std::uint64_t parse_number(std::string_view option, std::string_view text, std::uint64_t low,
                                  std::uint64_t high) {
  const auto value = whole_number(text);
  if (!value || *value < low || *value > high) {
    wrong_usage(option, " must be a whole number from ", low, " to ", high, ", but is '", text, "'");
  }
  return *value;
}

inline io::Format parse_format(const std::string& text) {
  if (const auto format = io::format_of_extension(io::lower_extension("name." + text))) return *format;
  wrong_usage("--format must be png, jpg, webp, bmp, ppm or npy, but is '", text, "'");
}

inline iwmf::NpyLayout parse_layout(const std::string& text) {
  const auto& names = io::npy_layout_names;
  const auto found = std::find(names.begin() + 1, names.end(), io::lower_case(text));
  if (found == names.end()) wrong_usage("--layout must be hw, hwc, chw, nhw, nhwc or nchw, but is '", text, "'");
  return static_cast<iwmf::NpyLayout>(found - names.begin());
}

inline std::array<double, 2> parse_range(const std::string& text) {
  std::istringstream stream(text);
  double black = 0;
  double white = 0;
  char comma = 0;
  if (!(stream >> black >> comma >> white) || comma != ',' || !stream.eof() || !(black < white)) {
    wrong_usage("--range must be the values of black and white, such as 0,255 or -1,1, but is '", text, "'");
  }
  return {black, white};
}

}  // namespace purify
