#pragma once
// Images and batches, light loops over their values, and the checks that they pass on the way in.

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <iwmf/core/error.hpp>
#include <iwmf/core/simd.hpp>
#include <limits>
#include <span>
#include <type_traits>

#if __has_include(<xtensor/containers/xtensor.hpp>)  // since version 0.26
#include <xtensor/containers/xtensor.hpp>
#else
#include <xtensor/xtensor.hpp>
#endif

namespace iwmf {

/// Height x width x channel, in [0, 1]. The last of 2 or 4 channels is alpha.
template <class T = float>
using Image = xt::xtensor<T, 3>;

/// Image x height x width x channel.
template <class T = float>
using Batch = xt::xtensor<T, 4>;

struct Size {
  std::size_t height = 0;
  std::size_t width = 0;
  friend bool operator==(const Size&, const Size&) = default;
};

/// The height, width and channels of one image.
using Shape = std::array<std::size_t, 3>;

/// The channels that are not alpha.
constexpr std::size_t colour_channels(std::size_t channels) {
  return channels == 2 || channels == 4 ? channels - 1 : channels;
}

namespace detail {

/// Calls `step(i)` for every i under `count`, in a form that GCC vectorises at -O2.
/// No step may read what another writes. Capture pointers by value.
template <class Step>
void for_each_index(std::size_t count, Step step) {
  const std::size_t in_whole_vectors = count / 16 * 16;
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC ivdep
#endif
  for (std::size_t i = 0; i < in_whole_vectors; ++i) step(i);
  for (std::size_t i = in_whole_vectors; i < count; ++i) step(i);
}

/// Replaces each value by `change(value)`.
template <class Values, class Change>
void change_each(Values& values, Change change) {
  for_each_index(values.size(), [change, data = values.data()](std::size_t i) { data[i] = change(data[i]); });
}

/// Replaces each value by `change(value, other)`, with the value at the same place in `others`.
template <class Values, class Others, class Change>
void change_each(Values& values, const Others& others, Change change) {
  for_each_index(values.size(), [change, data = values.data(), other = others.data()](std::size_t i) {
    data[i] = change(data[i], other[i]);
  });
}

template <class T>
T clamped_to_unit(T value) {
  const T above = value < 0 ? 0 : value;
  return above > 1 ? 1 : above;
}

constexpr std::size_t ceil_div(std::size_t value, std::size_t divisor) { return (value + divisor - 1) / divisor; }
constexpr std::size_t round_up(std::size_t value, std::size_t multiple) { return ceil_div(value, multiple) * multiple; }
constexpr std::size_t element_count(const Shape& shape) { return shape[0] * shape[1] * shape[2]; }

template <class T>
Batch<T> empty_batch(std::size_t count, const Shape& shape) {
  return Batch<T>::from_shape({count, shape[0], shape[1], shape[2]});
}

template <class T>
Shape image_shape(const Batch<T>& batch) {
  return {batch.shape(1), batch.shape(2), batch.shape(3)};
}

template <class T>
Size image_size(const Batch<T>& batch) {
  return {batch.shape(1), batch.shape(2)};
}

/// The values of one image of a batch.
template <class B>
auto image_values(B& batch, std::size_t index) {
  const std::size_t size = element_count(image_shape(batch));
  return std::span(batch.data() + index * size, size);
}

/// The only image of a batch, without a copy.
template <class T>
Image<T> only_image(Batch<T> batch) {
  Image<T> image;
  image.storage() = std::move(batch.storage());
  image.resize(image_shape(batch));  // keeps a storage that has the right size
  return image;
}

/// The other way.
template <class T>
Batch<T> batch_of_one(Image<T> image) {
  Batch<T> batch;
  batch.storage() = std::move(image.storage());
  batch.resize({1, image.shape(0), image.shape(1), image.shape(2)});
  return batch;
}

template <class T>
void scale(Batch<T>& batch, T factor) {
  change_each(batch, [factor](T value) { return factor * value; });
}

/// The index of the first value that is NaN or outside [low, high], or the size if there is none.
template <class T>
std::size_t first_outside(std::span<const T> values, T low, T high) {
  // Blocks of a fixed length without an early exit are vectorised at -O2.
  constexpr std::size_t block = 256;
  std::size_t i = 0;
  cpu::run_on_fastest_set([&i, values, least = ordinal(low), most = ordinal(high)] {
    std::size_t at = 0;
    for (; at + block <= values.size(); at += block) {
      int inside = 1;
      for (std::size_t j = 0; j < block; ++j) {
        const auto value = ordinal(values[at + j]);
        inside &= int{value >= least} & int{value <= most};
      }
      if (inside == 0) break;
    }
    i = at;
  });
  while (i < values.size() && within(values[i], low, high)) ++i;
  return i;
}

template <class T>
bool all_finite(const Batch<T>& batch) {
  constexpr T largest = std::numeric_limits<T>::max();
  return first_outside<T>({batch.data(), batch.size()}, -largest, largest) == batch.size();
}

template <class T>
void check_pixels(const Batch<T>& batch) {
  const std::size_t i = first_outside<T>({batch.data(), batch.size()}, 0, 1);
  if (i == batch.size()) return;
  const auto [height, width, channels] = image_shape(batch);
  const std::size_t pixel = i / channels;
  fail("pixels must be in [0, 1], but the one at row ", pixel / width % height, ", column ", pixel % width,
       batch.shape(0) > 1 ? join(" of image ", pixel / width / height) : "", " is ", batch.data()[i],
       batch.data()[i] > 2 ? "; divide 8-bit values by 255" : "");
}

/// The shape is of an image, or of a batch, which may hold no image.
template <class Lengths>
void check_not_empty(const Lengths& shape) {
  if (std::find(shape.end() - 3, shape.end(), 0) != shape.end()) fail("the image is empty: ", shape_text(shape));
}

/// Evaluates an image (Rank 3) or a batch (Rank 4) of any layout and floating-point type.
template <class T, std::size_t Rank, class E>
Batch<T> to_batch(const E& source) {
  using Value = typename E::value_type;
  static_assert(std::floating_point<Value>,
                "iwmf takes floating-point pixels in [0, 1]: convert integers with iwmf::from_bytes");
  if (source.dimension() != Rank) {
    fail("expected ", Rank == 3 ? "an image (" : "a batch (image x ", "height x width x channel), but got ",
         shape_text(source.shape()));
  }
  std::array<std::size_t, 4> shape{1, 1, 1, 1};
  std::copy_n(source.shape().begin(), Rank, shape.end() - Rank);
  check_not_empty(source.shape());
  auto batch = Batch<T>::from_shape(shape);
  if constexpr (std::same_as<E, xt::xtensor<T, Rank>>) {
    std::copy_n(source.data(), batch.size(), batch.data());
  } else {
    constexpr auto order = xt::layout_type::row_major;
    std::transform(source.template cbegin<order>(), source.template cend<order>(), batch.data(),
                   [](Value value) { return static_cast<T>(value); });
  }
  return batch;
}

}  // namespace detail
}  // namespace iwmf
