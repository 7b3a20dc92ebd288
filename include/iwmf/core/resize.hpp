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

/// Takes a row of the target, and the resampled values for it.
template <class T>
using RowUpdate = std::type_identity_t<std::function<void(std::span<T>, const std::vector<T>&)>>;

/// Each value becomes `combine(value, resampled)`.
template <class Combine>
auto combining(Combine combine) {
  return [combine](auto row, const auto& resampled) { change_each(row, resampled, combine); };
}

/// Calls `task(image, top, end)` for bands of the target's rows.
template <class T, class Task>
void for_each_band(const Batch<T>& target, std::size_t rows, const LightLoop& loop, const Task& task) {
  const std::size_t height = target.shape(1), bands = ceil_div(height, rows);
  loop.for_each(target.shape(0) * bands, [&](std::size_t index) {
    task(index / bands, index % bands * rows, std::min((index % bands + 1) * rows, height));
  });
}

// Resampling along a row cannot be vectorised, so it is done where the rows are fewer: after shrinking, and before
// enlarging. Either function is right for any sizes.

template <class T>
void shrink_into(const Batch<T>& source, Batch<T>& target, const ResamplingFilter& filter, std::size_t threads,
                 const RowUpdate<T>& update) {
  const Resampling2d<T> taps(image_shape(source), image_size(target), filter);
  const std::size_t size = target.shape(2) * taps.channels;
  for_each_band(target, 8, {threads, source.size() + target.size()},
                [&](std::size_t image, std::size_t top, std::size_t end) {
                  std::vector<T> row(size), spare;
                  for (std::size_t y = top; y < end; ++y) {
                    taps.row(image_values(source, image).data(), y, spare, row.data());
                    update(image_values(target, image).subspan(y * size, size), row);
                  }
                });
}

/// `sharpen` filters the source at its own size as it is read, which spares a copy.
template <class T>
void enlarge_into(const Batch<T>& source, Batch<T>& target, const ResamplingFilter& filter, std::size_t threads,
                  const RowUpdate<T>& update, const Resampling2d<T>* sharpen = nullptr) {
  const Resampling2d<T> taps(image_shape(source), image_size(target), filter);
  const std::size_t size = target.shape(2) * taps.channels;
  for_each_band(
      target, 48, {threads, source.size() + target.size()}, [&](std::size_t image, std::size_t top, std::size_t end) {
        const std::size_t first = taps.down[top].first,
                          last = taps.down[end - 1].first + taps.down[end - 1].weights.size();
        const T* const values = image_values(source, image).data();
        std::vector<T> widened((last - first) * size), sharp(sharpen != nullptr ? taps.from_size : 0), row(size), spare;
        for (std::size_t y = first; y < last; ++y) {
          if (sharpen != nullptr) sharpen->row(values, y, spare, sharp.data());
          const T* from = sharpen != nullptr ? sharp.data() : values + y * taps.from_size;
          resample_row(from, &widened[(y - first) * size], taps.across, taps.channels);
        }
        for (std::size_t y = top; y < end; ++y) {
          blend_rows(&widened[(taps.down[y].first - first) * size], taps.down[y].weights, row);
          update(image_values(target, image).subspan(y * size, size), row);
        }
      });
}

template <class T>
Batch<T> resize_batch(const Batch<T>& batch, Size size, std::size_t threads = 1,
                      const ResamplingFilter& filter = bilinear) {
  auto result = empty_batch<T>(batch.shape(0), {size.height, size.width, batch.shape(3)});
  const RowUpdate<T> copy = combining([](const T& /*unset*/, T value) { return value; });
  size.height > batch.shape(1) ? enlarge_into(batch, result, filter, threads, copy)
                               : shrink_into(batch, result, filter, threads, copy);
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
