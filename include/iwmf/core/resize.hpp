#pragma once
// Antialiased bilinear resizing with half-pixel centres, as in Pillow and torchvision.

#include <cmath>
#include <iwmf/core/image.hpp>
#include <vector>

namespace iwmf {
namespace detail {

/// The weights that one output position gives to the inputs from `first` on.
struct Taps {
  std::size_t first = 0;
  std::vector<double> weights;
};

/// `filter` is zero beyond `radius`. It widens when shrinking, and is renormalised at the borders.
template <class Filter>
Taps resampling_taps(std::size_t from, std::size_t to, std::size_t position, double radius, Filter filter) {
  const double scale = static_cast<double>(from) / static_cast<double>(to);
  const double stretch = std::max(scale, 1.0);
  const double centre = (static_cast<double>(position) + 0.5) * scale;
  Taps taps{static_cast<std::size_t>(std::max(0.0, centre - radius * stretch + 0.5)), {}};
  const auto end = std::min(from, static_cast<std::size_t>(std::floor(centre + radius * stretch + 0.5)));
  double sum = 0;
  for (std::size_t i = taps.first; i < end; ++i) {
    sum += taps.weights.emplace_back(filter(std::abs(static_cast<double>(i) + 0.5 - centre) / stretch));
  }
  for (double& weight : taps.weights) weight /= sum;
  return taps;
}

/// Resizes the middle axis of an array of `outer` x `from` x `inner`.
template <class T>
void resize_axis(const T* source, T* target, std::size_t outer, std::size_t from, std::size_t to, std::size_t inner) {
  std::vector<Taps> taps;
  taps.reserve(to);
  for (std::size_t i = 0; i < to; ++i) {
    taps.push_back(resampling_taps(from, to, i, 1, [](double distance) { return std::max(0.0, 1 - distance); }));
  }
  std::vector<double> sums(inner);
  for (std::size_t o = 0; o < outer; ++o) {
    for (const auto& [first, weights] : taps) {
      const T* row = source + (o * from + first) * inner;
      std::fill(sums.begin(), sums.end(), 0.0);
      for (std::size_t k = 0; k < weights.size(); ++k) {
        for (std::size_t j = 0; j < inner; ++j) sums[j] += weights[k] * static_cast<double>(row[k * inner + j]);
      }
      for (const double sum : sums) *target++ = static_cast<T>(sum);
    }
  }
}

template <class T>
Batch<T> resize_batch(const Batch<T>& batch, Size size) {
  const std::size_t count = batch.shape(0);
  const auto [height, width, channels] = image_shape(batch);
  auto rows = empty_batch<T>(count, {size.height, width, channels});
  resize_axis(batch.data(), rows.data(), count, height, size.height, width * channels);
  auto result = empty_batch<T>(count, {size.height, size.width, channels});
  resize_axis(rows.data(), result.data(), count * size.height, width, size.width, channels);
  return result;
}

}  // namespace detail

/// An image in [0, 1] stays in [0, 1]. Every channel is resized alike, alpha too.
template <class E>
Image<typename E::value_type> resize(const xt::xexpression<E>& image, Size size) {
  using T = typename E::value_type;
  if (size.height == 0 || size.width == 0)
    detail::fail(ErrorKind::bad_setting, "cannot resize to ", size.height, " x ", size.width);
  const auto source = detail::to_batch<T, 3>(image.derived_cast());
  auto result = detail::resize_batch(source, size);
  const auto [low, high] = std::minmax_element(source.data(), source.data() + source.size());
  for (T& value : result.storage()) value = std::clamp(value, *low, *high);  // against rounding
  return detail::only_image(std::move(result));
}

}  // namespace iwmf
