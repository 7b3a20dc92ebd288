#pragma once
// Pixels as the encoders take them.

#include <cmath>

#include "picture.hpp"

namespace purify {

/// Height x width x channel. 16-bit samples have their high byte first, as in PNG and PPM.
struct Samples {
  iwmf::Shape shape{};
  bool sixteen_bits = false;
  io::Bytes bytes{};
};

inline Samples quantise(const iwmf::Image<float>& image, bool sixteen_bits) {
  const std::size_t count = image.size();
  Samples samples{image.shape(), sixteen_bits, io::Bytes(sixteen_bits ? 2 * count : count)};
  const float* values = image.data();
  std::uint8_t* bytes = samples.bytes.data();
  for (std::size_t i = 0; !sixteen_bits && i < count; ++i) {
    bytes[i] =
        static_cast<std::uint8_t>(values[i] * 255 + 0.5F);  // NOLINT(bugprone-incorrect-roundings): never negative
  }
  for (std::size_t i = 0; sixteen_bits && i < count; ++i) {
    const auto level = static_cast<unsigned>(std::lround(static_cast<double>(values[i]) * 65'535));
    bytes[2 * i] = static_cast<std::uint8_t>(level >> 8U);
    bytes[2 * i + 1] = static_cast<std::uint8_t>(level);
  }
  return samples;
}

}  // namespace purify
