#pragma once
// From a whole photo and five landmarks to the crop that face matchers take.

#include <complex>
#include <iwmf/guard/photos.hpp>

namespace iwmf {

/// In pixels, with the centre of the top left one at (0, 0), as in OpenCV.
struct Point {
  float x = 0, y = 0;
};

/// In ArcFace's order, each pair from the photo's left to its right: the eyes, the nose, the corners of the mouth.
using Landmarks = std::array<Point, 5>;

/// From ten values for each face: x and y of each point.
inline std::vector<Landmarks> landmarks_from(std::span<const float> values) {
  std::vector<Landmarks> faces(values.size() / 10);
  for (std::size_t i = 0; i < 5 * faces.size(); ++i) faces[i / 5][i % 5] = {values[2 * i], values[2 * i + 1]};
  return faces;
}

/// Finds every face in an RGB image. It runs on the thread that called the guard.
using Detector = std::function<std::vector<Landmarks>(const Image<float>&)>;

namespace detail::guard {

using Place = std::complex<double>;

constexpr Size aligned_size{112, 112};

/// Takes a place in the photo to factor * place + shift in the crop.
struct Similarity {
  Place factor, shift;
};

/// The least-squares fit to ArcFace's landmarks (Umeyama, 1991), which are scaled to the height and centred.
inline Similarity fit_similarity(const Landmarks& landmarks, Size size) {
  static constexpr std::array<Place, 5> arcface{
      {{38.2946, 51.6963}, {73.5318, 51.5014}, {56.0252, 71.7366}, {41.5493, 92.3655}, {70.7299, 92.2041}}};
  const auto from = [&](std::size_t i) { return Place(landmarks[i].x, landmarks[i].y); };
  const auto to = [&](std::size_t i) {
    return (arcface[i] - 56.0) * (static_cast<double>(size.height) / 112) + static_cast<double>(size.width) / 2;
  };
  Place centre, target, product;
  for (std::size_t i = 0; i < 5; ++i) centre += from(i) / 5.0, target += to(i) / 5.0;
  double spread = 0;
  for (std::size_t i = 0; i < 5; ++i) {
    product += std::conj(from(i) - centre) * (to(i) - target);
    spread += std::norm(from(i) - centre);
  }
  if (!within(spread, 2, 1e12) ||
      std::abs(product) < 0.3 * std::sqrt(spread) * static_cast<double>(size.height) * 0.45) {
    fail(
        "the landmarks are not a face's: give five points (x, y) in pixels, each pair from the photo's left to its "
        "right: the eyes, the nose, and the corners of the mouth");
  }
  return {product / spread, target - product / spread * centre};
}

/// The filter is a tent that widens as the photo shrinks. Outside the photo it is black, as in ArcFace's training.
inline Image<float> warp(const Image<float>& photo, const Similarity& similarity, Size size) {
  const std::size_t channels = photo.shape(2);
  const double radius = std::max(1 / std::abs(similarity.factor), 1.0);
  const auto set_taps = [radius](Taps<float>& taps, double at, std::size_t length) {
    const auto inside = [&](double x) {
      return static_cast<std::size_t>(std::clamp(x, 0.0, static_cast<double>(length)));
    };
    const auto weight = [&](double x) { return bilinear.weight(std::abs(x - at) / radius); };
    const double first = std::ceil(at - radius), count = std::floor(at + radius) + 1 - first;
    double sum = 0;
    for (std::size_t i = 0; i < static_cast<std::size_t>(count); ++i) sum += weight(first + static_cast<double>(i));
    taps.first = inside(first);
    taps.weights.resize(inside(first + count) - taps.first);
    for (std::size_t i = 0; i < taps.weights.size(); ++i) {
      taps.weights[i] = static_cast<float>(weight(static_cast<double>(taps.first + i)) / sum);
    }
  };
  auto crop = Image<float>::from_shape({size.height, size.width, channels});
  const Place inverse = 1.0 / similarity.factor;
  Taps<float> across, down;
  for (std::size_t i = 0; i < size.height * size.width; ++i) {
    const std::size_t y = i / size.width, x = i % size.width;
    const Place at = (Place(static_cast<double>(x), static_cast<double>(y)) - similarity.shift) * inverse;
    set_taps(across, at.real(), photo.shape(1));
    set_taps(down, at.imag(), photo.shape(0));
    for (std::size_t c = 0; c < channels; ++c) {
      float sum = 0;
      for (std::size_t row = 0; row < down.weights.size(); ++row) {
        const std::size_t start = ((down.first + row) * photo.shape(1) + across.first) * channels + c;
        float line = 0;
        for (std::size_t k = 0; k < across.weights.size(); ++k)
          line += across.weights[k] * photo.data()[start + k * channels];
        sum += down.weights[row] * line;
      }
      crop.data()[i * channels + c] = clamped_to_unit(sum);
    }
  }
  return crop;
}

/// Landmarks so far apart cannot be of this photo, and the filter's cost grows with their distance.
inline Similarity similarity_in(const Image<float>& photo, const Landmarks& landmarks, Size size) {
  const Similarity similarity = fit_similarity(landmarks, size);
  const auto longest = static_cast<double>(std::max(photo.shape(0), photo.shape(1)));
  if (static_cast<double>(size.height) > 8 * longest * std::abs(similarity.factor)) {
    fail("the landmarks lie far outside the photo of ", photo.shape(0), " x ", photo.shape(1),
         ": give them in its pixels");
  }
  return similarity;
}

}  // namespace detail::guard

/// Crops a face as ArcFace does, by a similarity transform. It filters as it shrinks, and keeps the channels.
inline Image<float> align(const Image<float>& photo, const Landmarks& landmarks,
                          Size size = detail::guard::aligned_size) {
  detail::guard::check_size(size);
  detail::check_not_empty(photo.shape());
  return detail::guard::warp(photo, detail::guard::similarity_in(photo, landmarks, size), size);
}

inline Image<float> align(const Image<float>& photo, const Landmarks& landmarks, std::size_t side) {
  return align(photo, landmarks, {side, side});
}

}  // namespace iwmf
