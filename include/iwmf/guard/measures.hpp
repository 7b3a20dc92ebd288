#pragma once
// What the guard measures of an image, and of outputs that are known to be finite and not all zeros.

#include <cmath>
#include <iwmf/guard/calibration.hpp>
#include <numeric>

namespace iwmf::detail::guard {

/// In double, in which no product of floats overflows.
inline double dot(Row a, Row b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0, std::plus(),
                               [](double x, double y) { return x * y; });
}

inline double length(Row row) { return std::sqrt(dot(row, row)); }

inline std::vector<float> unit(Row row) {
  std::vector<float> scaled(row.size());
  std::transform(row.begin(), row.end(), scaled.begin(),
                 [by = length(row)](double x) { return static_cast<float>(x / by); });
  return scaled;
}

/// `a` is of length 1.
inline double unit_cosine(Row a, Row b, double length_of_b = 1) {
  return std::clamp(dot(a, b) / length_of_b, -1.0, 1.0);
}

inline bool are_probabilities(Row row) {
  return first_outside(row, 0.0F, 1.001F) == row.size() && within(std::reduce(row.begin(), row.end(), 0.0), 0.99, 1.01);
}

inline std::vector<float> log_probabilities(Row row, OutputKind kind) {
  std::vector<float> logs(row.begin(), row.end());
  if (kind == OutputKind::probabilities) {
    if (!are_probabilities(row)) refuse_calibration("for a model that returns probabilities, and this one does not");
    for (float& value : logs) value = std::log(std::max(value, 1e-30F));
    return logs;
  }
  const double highest = *std::max_element(row.begin(), row.end());
  double sum = 0;
  for (const double logit : row) sum += std::exp(logit - highest);
  for (float& value : logs) value = static_cast<float>(std::max(value - highest - std::log(sum), -1e30));
  return logs;
}

/// What is compared of an output.
inline std::vector<float> features(Row row, OutputKind kind) {
  return kind == OutputKind::embeddings ? unit(row) : log_probabilities(row, kind);
}

/// Of embeddings, their cosine. Of class scores, 1 / (1 + the largest change in a class's log-probability): an attack
/// drives the true class far below the rest, which a distance between the probabilities themselves hardly sees.
inline double agreement(Row raw, Row purified, OutputKind kind) {
  const std::vector<float> before = features(raw, kind), after = features(purified, kind);
  if (kind == OutputKind::embeddings) return unit_cosine(before, after);
  double change = 0;
  for (std::size_t i = 0; i < before.size(); ++i) change = std::max(change, std::abs(double{before[i]} - after[i]));
  return 1 / (1 + change);
}

/// The mean gap between a pixel's red or blue, less its green, and that of its four neighbours. Cameras and JPEG leave
/// colour smooth, and most attacks change each channel of each pixel by itself.
inline double colour_noise(Row rgb, Size size) {
  if (size.height < 3 || size.width < 3) return 0;
  const std::size_t row = 3 * size.width;
  double sum = 0;
  for (std::size_t y = 1; y + 1 < size.height; ++y) {
    for (std::size_t at = y * row + 3; at + 3 < (y + 1) * row; at += 3) {
      for (const std::size_t channel : {0U, 2U}) {
        const auto colour = [&](std::size_t pixel) { return rgb[pixel + channel] - rgb[pixel + 1]; };
        sum += std::abs(colour(at) - (colour(at - 3) + colour(at + 3) + colour(at - row) + colour(at + row)) / 4);
      }
    }
  }
  return sum / static_cast<double>(2 * (size.height - 2) * (size.width - 2));
}

/// Colour noise that is both fine and blotchy, as that of a large attack is. A sensor's is fine, but halves in blocks
/// of 2 x 2 pixels; a scene's own colour does not halve, but is not fine. `fine` is its colour_noise.
inline double blotches(Row rgb, Size size, double fine) {
  const Size half{size.height / 2, size.width / 2};
  std::vector<float> blocks(3 * half.height * half.width);
  for (std::size_t i = 0, row = 3 * size.width; i < blocks.size(); ++i) {
    const std::size_t at = i / 3 / half.width * 2 * row + i / 3 % half.width * 6 + i % 3;
    blocks[i] = (rgb[at] + rgb[at + 3] + rgb[at + row] + rgb[at + row + 3]) / 4;
  }
  return std::clamp(colour_noise(blocks, half) - fine / 2, 0.0, fine / 3);
}

inline double blotches(Row rgb, Size size) { return blotches(rgb, size, colour_noise(rgb, size)); }

/// What brings a dim photo's ninth decile up to `exposure`: from 1 to 4. The purifier's noise is of a fixed size, and
/// would drown it.
inline float gain_for(Row rgb, double exposure) {
  const std::size_t rank = 9 * rgb.size() / 10;
  const auto level = static_cast<float>(exposure);
  if (std::count_if(rgb.begin(), rgb.end(), [level](float value) { return value < level; }) <=
      std::ssize(rgb.first(rank)))
    return 1;
  std::vector<float> values(rgb.begin(), rgb.end());
  std::nth_element(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(rank), values.end());
  return level / std::max(values[rank], level / 4);
}

/// What a photo's pixels tell of its use for matching.
struct Quality {
  double aspect = 1;      ///< Width over height, before resizing.
  double contrast = 1;    ///< The standard deviation of its grey.
  double sharpness = 1;   ///< Fine detail over coarse: about 0.4 for a face in focus, and 1/9 for a smooth picture.
  std::size_t faces = 1;  ///< That the detector found.
};

/// All that is known of one photo.
struct Answer {
  Row raw, purified;
  double noise;
  Quality quality{};
  Row hardened{};       ///< The hardened copy's output for the raw photo, if it was asked.
  double blotches = 0;  ///< After any brightening.
};

}  // namespace iwmf::detail::guard
