#pragma once
// Antialiased bilinear resizing with half-pixel centres, as in Pillow and torchvision.

#include <cmath>
#include <iwmf/core/image.hpp>
#include <iwmf/core/team.hpp>
#include <optional>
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

/// One row. A pixel's three colours are summed side by side, which hides the wait for each sum.
template <class T>
void resample_row(const T* from, T* to, const std::vector<Taps<T>>& across, std::size_t channels) {
  for (const auto& [first, weights] : across) {
    const T* pixel = from + first * channels;
    if (channels == 3) {
      T red = 0, green = 0, blue = 0;
      for (const T weight : weights)
        red += weight * pixel[0], green += weight * pixel[1], blue += weight * pixel[2], pixel += 3;
      *to++ = red, *to++ = green, *to++ = blue;
      continue;
    }
    for (std::size_t c = 0; c < channels; ++c, ++to) {
      *to = 0;
      for (std::size_t k = 0; k < weights.size(); ++k) *to += weights[k] * pixel[k * channels + c];
    }
  }
}

/// The weighted sum of rows that follow each other.
template <class T>
void blend_rows(const T* rows, const std::vector<T>& weights, std::vector<T>& sum) {
  cpu::run_on_fastest_set([&] {
    change_each(sum, std::span(rows, sum.size()), [weight = weights[0]](T /*old*/, T value) { return weight * value; });
    for (std::size_t k = 1; k < weights.size(); ++k) {
      change_each(sum, std::span(rows + k * sum.size(), sum.size()),
                  [weight = weights[k]](T old, T value) { return old + weight * value; });
    }
  });
}

/// The taps along both axes.
template <class T>
struct Resampling2d {
  std::vector<Taps<T>> down, across;
  std::size_t channels, from_size;  ///< The values in a row of the source.

  Resampling2d(const Shape& from, Size to, const ResamplingFilter& filter)
      : down(resampling_taps<T>(from[0], to.height, filter)),
        across(resampling_taps<T>(from[1], to.width, filter)),
        channels(from[2]),
        from_size(from[1] * from[2]) {}

  /// One row of the result: down first, and then across.
  void row(const T* image, std::size_t y, std::vector<T>& spare, T* to) const {
    spare.resize(from_size);
    blend_rows(image + down[y].first * from_size, down[y].weights, spare);
    resample_row(spare.data(), to, across, channels);
  }
};

/// Resamples `source` to the size of `target`, whose values become `combine(value, resampled)`. Along a row it cannot
/// be vectorised, so that is done where the rows are fewer: before enlarging, and after shrinking.
/// `before` filters the source at its own size as it is read, which spares a copy.
template <class T, class Combine>
void resample(const Batch<T>& source, Batch<T>& target, const ResamplingFilter& filter, std::size_t threads,
              const Combine& combine, const ResamplingFilter* before = nullptr) {
  const Resampling2d<T> taps(image_shape(source), image_size(target), filter);
  std::optional<Resampling2d<T>> first_taps;
  if (before != nullptr) first_taps.emplace(image_shape(source), image_size(source), *before);
  const std::size_t height = target.shape(1), to_size = target.shape(2) * taps.channels;
  const bool across_first = height > source.shape(1) || first_taps;
  const std::size_t band = across_first ? 48 : 8, bands = ceil_div(height, band);
  LightLoop{threads, source.size() + target.size()}.for_each(target.shape(0) * bands, [&](std::size_t task) {
    const std::size_t top = task % bands * band, end = std::min(top + band, height), first = taps.down[top].first;
    const std::size_t used = across_first ? taps.down[end - 1].first + taps.down[end - 1].weights.size() - first : 0;
    const T* image = image_values(source, task / bands).data();
    std::vector<T> widened(used * to_size), filtered(first_taps ? taps.from_size : 0), row(to_size), spare;
    for (std::size_t y = 0; y < used; ++y) {
      if (first_taps) first_taps->row(image, first + y, spare, filtered.data());
      const T* from = first_taps ? filtered.data() : image + (first + y) * taps.from_size;
      resample_row(from, &widened[y * to_size], taps.across, taps.channels);
    }
    for (std::size_t y = top; y < end; ++y) {
      if (across_first) {
        blend_rows(&widened[(taps.down[y].first - first) * to_size], taps.down[y].weights, row);
      } else {
        taps.row(image, y, spare, row.data());
      }
      auto values = image_values(target, task / bands).subspan(y * to_size, to_size);
      change_each(values, row, combine);
    }
  });
}

template <class T>
Batch<T> resize_batch(const Batch<T>& batch, Size size, std::size_t threads = 1,
                      const ResamplingFilter& filter = bilinear) {
  auto result = empty_batch<T>(batch.shape(0), {size.height, size.width, batch.shape(3)});
  resample(batch, result, filter, threads, [](const T& /*unset*/, T value) { return value; });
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
