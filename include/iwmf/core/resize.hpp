#pragma once
// Antialiased bilinear resizing with half-pixel centres, as in Pillow and torchvision.

#include <cmath>
#include <iwmf/core/image.hpp>
#include <iwmf/core/team.hpp>
#include <vector>

namespace iwmf {
namespace detail {

/// A weight for each distance. It is zero beyond the radius.
struct ResamplingFilter {
  double radius;
  double (*weight)(double distance);
};

inline constexpr ResamplingFilter bilinear{1, [](double distance) { return std::max(0.0, 1 - distance); }};

/// The weights that one output position gives to the inputs from `first` on.
template <class T>
struct Taps {
  std::size_t first = 0;
  std::vector<T> weights;
};

/// For each output position. The filter widens when shrinking, and is renormalised at the borders.
template <class T>
std::vector<Taps<T>> resampling_taps(std::size_t from, std::size_t to, const ResamplingFilter& filter) {
  const double scale = static_cast<double>(from) / static_cast<double>(to), stretch = std::max(scale, 1.0);
  std::vector<Taps<T>> all(to);
  for (std::size_t position = 0; position < to; ++position) {
    auto& [first, weights] = all[position];
    const double centre = (static_cast<double>(position) + 0.5) * scale;
    first = static_cast<std::size_t>(std::max(0.0, centre - filter.radius * stretch + 0.5));
    const auto end = std::min(from, static_cast<std::size_t>(std::floor(centre + filter.radius * stretch + 0.5)));
    T sum = 0;
    for (std::size_t i = first; i < end; ++i) {
      const double distance = std::abs(static_cast<double>(i) + 0.5 - centre) / stretch;
      sum += weights.emplace_back(static_cast<T>(filter.weight(distance)));
    }
    for (T& weight : weights) weight /= sum;
  }
  return all;
}

/// Resamples `source` to the size of `target`, a row at a time, and calls `store(place in target, value)`.
template <class T, class Store>
void resample(const Batch<T>& source, Batch<T>& target, const ResamplingFilter& filter, std::size_t threads,
              const Store& store) {
  const auto down = resampling_taps<T>(source.shape(1), target.shape(1), filter);
  const auto across = resampling_taps<T>(source.shape(2), target.shape(2), filter);
  const std::size_t channels = source.shape(3), row_size = source.shape(2) * channels;
  LightLoop{threads, source.size() + target.size()}.for_each(target.shape(0) * down.size(), [&](std::size_t y) {
    std::vector<T> row(row_size);
    const T* from = image_values(source, y / down.size()).data() + down[y % down.size()].first * row_size;
    for (const T weight : down[y % down.size()].weights) {
      change_each(row, std::span(from, row_size), [weight](T sum, T value) { return sum + weight * value; });
      from += row_size;
    }
    T* to = target.data() + y * across.size() * channels;
    for (const auto& [first, weights] : across) {
      for (std::size_t c = 0; c < channels; ++c) {
        T sum = 0;
        for (std::size_t k = 0; k < weights.size(); ++k) sum += weights[k] * row[(first + k) * channels + c];
        store(*to++, sum);
      }
    }
  });
}

template <class T>
Batch<T> resize_batch(const Batch<T>& batch, Size size, std::size_t threads = 1,
                      const ResamplingFilter& filter = bilinear) {
  auto result = empty_batch<T>(batch.shape(0), {size.height, size.width, batch.shape(3)});
  resample(batch, result, filter, threads, [](T& place, T value) { place = value; });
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
