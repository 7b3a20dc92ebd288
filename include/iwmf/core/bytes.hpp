#pragma once
// 8-bit buffers, as cameras and OpenCV give them.

#include <cstdint>
#include <iwmf/core/image.hpp>
#include <vector>

namespace iwmf {

enum class ChannelOrder { rgb, bgr, rgba, bgra, grey, grey_alpha };

struct ByteLayout {
  std::size_t height = 0;
  std::size_t width = 0;
  ChannelOrder order = ChannelOrder::rgb;
  std::size_t row_stride = 0;  ///< Bytes from one row to the next; 0 for rows without padding.

  [[nodiscard]] std::size_t channels() const {
    return std::array<std::size_t, 6>{3, 3, 4, 4, 1, 2}.at(static_cast<std::size_t>(order));
  }

  /// Calls `copy(index in the buffer, index in the RGB image)` for every value, each of which has this many bytes.
  template <class Copy>
  void for_each_value(Copy copy, std::size_t value_bytes = 1) const {
    const std::size_t count = channels(), rows = height, row = width * count;
    const std::size_t stride = row_stride == 0 ? row : row_stride / value_bytes;
    const bool blue_first = order == ChannelOrder::bgr || order == ChannelOrder::bgra;
    for (std::size_t y = 0; y < rows; ++y) {
      if (!blue_first) detail::for_each_index(row, [=](std::size_t i) { copy(y * stride + i, y * row + i); });
      for (std::size_t i = 0; blue_first && i < row; i += count) {
        for (std::size_t c = 0; c < count; ++c) copy(y * stride + i + (c < 3 ? 2 - c : c), y * row + i + c);
      }
    }
  }
};

namespace detail {

/// The shape of the image in a buffer, which is checked against it.
inline Shape buffer_shape(const ByteLayout& layout, std::size_t buffer_size) {
  const std::size_t channels = layout.channels(), row = layout.width * channels;
  const std::size_t stride = layout.row_stride == 0 ? row : layout.row_stride;
  if (layout.height == 0 || layout.width == 0) fail("the image is empty: ", layout.height, " x ", layout.width);
  if (stride / channels < layout.width)
    fail("a row stride of ", stride, " bytes cannot hold ", layout.width, " pixels of ", channels, " channels");
  if (buffer_size < row || (buffer_size - row) / stride < layout.height - 1)
    fail("a buffer of ", buffer_size, " bytes cannot hold ", layout.height, " rows, ", stride, " bytes apart");
  return {layout.height, layout.width, channels};
}

/// The nearest 8-bit level of a value in [0, 1].
template <class T>
std::uint8_t to_byte(T value) {
  return static_cast<std::uint8_t>(value * 255 + T{0.5});  // NOLINT(bugprone-incorrect-roundings): never negative
}

}  // namespace detail

/// The image in RGB order, in [0, 1].
template <std::floating_point T = float>
Image<T> from_bytes(std::span<const std::uint8_t> bytes, const ByteLayout& layout) {
  auto image = Image<T>::from_shape(detail::buffer_shape(layout, bytes.size()));
  layout.for_each_value([bytes, values = image.data()](std::size_t theirs, std::size_t ours) {
    values[ours] = static_cast<T>(bytes[theirs]) / 255;
  });
  return image;
}

/// Writes the image into a buffer, whose padding stays as it is.
template <class E>
void to_bytes(const xt::xexpression<E>& image, std::span<std::uint8_t> bytes, const ByteLayout& layout) {
  const auto batch = detail::to_batch<typename E::value_type, 3>(image.derived_cast());
  const Shape shape = detail::buffer_shape(layout, bytes.size());
  if (detail::image_shape(batch) != shape) {
    detail::fail("the image is ", detail::shape_text(detail::image_shape(batch)), ", but the buffer's layout is ",
                 detail::shape_text(shape));
  }
  detail::check_pixels(batch);
  layout.for_each_value([bytes, values = batch.data()](std::size_t theirs, std::size_t ours) {
    bytes[theirs] = detail::to_byte(values[ours]);
  });
}

/// The image's own channels in their own order, without padding. One that is moved in is not copied.
template <std::floating_point T>
std::vector<std::uint8_t> to_bytes(Image<T> image) {
  detail::check_not_empty(image.shape());
  const Batch<T> batch = detail::batch_of_one(std::move(image));
  detail::check_pixels(batch);
  std::vector<std::uint8_t> bytes(batch.size());
  detail::for_each_index(bytes.size(),
                         [from = batch.data(), to = bytes.data()](std::size_t i) { to[i] = detail::to_byte(from[i]); });
  return bytes;
}

template <class E>
std::vector<std::uint8_t> to_bytes(const xt::xexpression<E>& image) {
  return to_bytes(detail::only_image(detail::to_batch<typename E::value_type, 3>(image.derived_cast())));
}

}  // namespace iwmf
