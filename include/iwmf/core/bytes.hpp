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
};

namespace detail {

/// A layout that has been checked against its buffer.
struct ByteIndex {
  std::size_t channels, row_stride;
  std::array<std::size_t, 4> offsets{0, 1, 2, 3};

  ByteIndex(const ByteLayout& layout, std::size_t buffer_size)
      : channels(channel_count(layout.order)),
        row_stride(layout.row_stride == 0 ? layout.width * channels : layout.row_stride) {
    if (layout.order == ChannelOrder::bgr || layout.order == ChannelOrder::bgra) offsets = {2, 1, 0, 3};
    if (layout.height == 0 || layout.width == 0) fail("the image is empty: ", layout.height, " x ", layout.width);
    if (row_stride / channels < layout.width) {
      fail("a row stride of ", row_stride, " bytes cannot hold ", layout.width, " pixels of ", channels, " channels");
    }
    const std::size_t row = layout.width * channels;
    if (buffer_size < row || (buffer_size - row) / row_stride < layout.height - 1) {
      fail("a buffer of ", buffer_size, " bytes cannot hold ", layout.height, " rows, ", row_stride, " bytes apart");
    }
  }

  static std::size_t channel_count(ChannelOrder order) {
    if (order == ChannelOrder::grey) return 1;
    if (order == ChannelOrder::grey_alpha) return 2;
    return order == ChannelOrder::rgb || order == ChannelOrder::bgr ? 3 : 4;
  }

  std::size_t operator()(std::size_t y, std::size_t x, std::size_t c) const {
    return y * row_stride + x * channels + offsets[c];
  }
};

/// The nearest 8-bit level of a value in [0, 1].
template <class T>
std::uint8_t to_byte(T value) {
  return static_cast<std::uint8_t>(value * 255 + T{0.5});  // NOLINT(bugprone-incorrect-roundings): never negative
}

}  // namespace detail

/// The image in RGB order, in [0, 1].
template <std::floating_point T = float>
Image<T> from_bytes(std::span<const std::uint8_t> bytes, const ByteLayout& layout) {
  const detail::ByteIndex index(layout, bytes.size());
  auto image = Image<T>::from_shape({layout.height, layout.width, index.channels});
  T* value = image.data();
  for (std::size_t y = 0; y < layout.height; ++y) {
    for (std::size_t x = 0; x < layout.width; ++x) {
      for (std::size_t c = 0; c < index.channels; ++c) *value++ = static_cast<T>(bytes[index(y, x, c)]) / 255;
    }
  }
  return image;
}

/// Writes the image into a buffer, whose padding stays as it is.
template <class E>
void to_bytes(const xt::xexpression<E>& image, std::span<std::uint8_t> bytes, const ByteLayout& layout) {
  const detail::ByteIndex index(layout, bytes.size());
  const auto batch = detail::to_batch<typename E::value_type, 3>(image.derived_cast());
  const Shape shape{layout.height, layout.width, index.channels};
  if (detail::image_shape(batch) != shape) {
    detail::fail("the image is ", detail::shape_text(detail::image_shape(batch)), ", but the buffer's layout is ",
                 detail::shape_text(shape));
  }
  detail::check_pixels(batch);
  const auto* value = batch.data();
  for (std::size_t y = 0; y < layout.height; ++y) {
    for (std::size_t x = 0; x < layout.width; ++x) {
      for (std::size_t c = 0; c < index.channels; ++c) bytes[index(y, x, c)] = detail::to_byte(*value++);
    }
  }
}

/// The image's own channels in their own order, without padding.
template <class E>
std::vector<std::uint8_t> to_bytes(const xt::xexpression<E>& image) {
  const auto batch = detail::to_batch<typename E::value_type, 3>(image.derived_cast());
  detail::check_pixels(batch);
  std::vector<std::uint8_t> bytes(batch.size());
  std::transform(batch.data(), batch.data() + batch.size(), bytes.begin(), detail::to_byte<typename E::value_type>);
  return bytes;
}

}  // namespace iwmf
