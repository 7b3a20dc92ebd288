#pragma once

#include <iwmf/io/image.hpp>
#include <iwmf/io/npy.hpp>

#include "io/sample_files.hpp"
#include "support/catch.hpp"

namespace samples {

inline iwmf::Image<float> decode(const std::string& file, const iwmf::ImageLimits& limits = {}) {
  return iwmf::decode_image(iwmf::detail::io::as_bytes(file), limits);
}

inline iwmf::Image<float> image_of(const Pixels& pixels) {
  auto image = iwmf::Image<float>::from_shape({pixels.height, pixels.width, pixels.channels});
  std::transform(pixels.values.begin(), pixels.values.end(), image.data(),
                 [&](unsigned value) { return static_cast<float>(value) / static_cast<float>(pixels.maximum); });
  return image;
}

/// Catch cannot take apart a comparison of xtensors.
inline bool same(const iwmf::Image<float>& first, const iwmf::Image<float>& second) { return first == second; }

struct Gap {
  double largest = 0, mean = 0;
};

/// In the levels of `expected`.
inline Gap gap(const iwmf::Image<float>& image, const Pixels& expected) {
  REQUIRE(image.shape(0) == expected.height);
  REQUIRE(image.shape(1) == expected.width);
  REQUIRE(image.shape(2) == expected.channels);
  Gap result;
  for (std::size_t i = 0; i < image.size(); ++i) {
    const double distance = std::abs(static_cast<double>(image.data()[i]) * expected.maximum - expected.values[i]);
    result.largest = std::max(result.largest, distance);
    result.mean += distance / static_cast<double>(image.size());
  }
  return result;
}

inline bool matches(const iwmf::Image<float>& image, const Pixels& expected) {
  return gap(image, expected).largest < 0.01;
}

/// What the library itself writes.
inline std::string written(const Pixels& pixels, const std::string& extension) {
  const TempFolder folder;
  iwmf::write_image(folder / ("a" + extension), image_of(pixels));
  return load(folder / ("a" + extension));
}

}  // namespace samples
