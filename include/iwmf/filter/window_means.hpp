#pragma once
// The filter's one operation: replace each of a list of windows by its mean, in order.

#include <cstring>
#include <iwmf/core/image.hpp>

namespace iwmf::detail {

/// Where the values of a window lie, relative to its first.
struct WindowLayout {
  std::size_t rows, columns;
  std::size_t channels;  ///< Those that move together: all of the pixel's, or one.
  std::size_t pixel_stride, row_stride;
  bool cached;  ///< Whether the image is small enough to stay in the cache.
};

inline WindowLayout window_layout(const Shape& shape, int side, bool shared_by_channels) {
  const auto [height, width, channels] = shape;
  return {.rows = std::min(height, static_cast<std::size_t>(side)),
          .columns = std::min(width, static_cast<std::size_t>(side)),
          .channels = shared_by_channels ? channels : 1,
          .pixel_stride = channels,
          .row_stride = width * channels,
          .cached = element_count(shape) < 100'000};
}

template <class T>
void average_window(T* corner, const WindowLayout& window) {
  for (std::size_t c = 0; c < window.channels; ++c) {
    const auto for_each_value = [&](const auto& visit) {
      for (std::size_t y = 0; y < window.rows; ++y) {
        for (std::size_t x = 0; x < window.columns; ++x)
          visit(corner[y * window.row_stride + x * window.pixel_stride + c]);
      }
    };
    double sum = 0;
    for_each_value([&](T value) { sum += static_cast<double>(value); });
    const auto mean = static_cast<T>(sum / static_cast<double>(window.rows * window.columns));
    for_each_value([&](T& value) { value = mean; });
  }
}

/// The paper's window, unrolled.
template <std::size_t Channels, class T>
void average_3x3(T* top, std::size_t pixel_stride, std::size_t row_stride) {
  T* const middle = top + row_stride;
  T* const bottom = middle + row_stride;
  T means[Channels];
#pragma GCC unroll 3
  for (std::size_t c = 0; c < Channels; ++c) {
    const auto column = [&](std::size_t at) { return top[at] + middle[at] + bottom[at]; };
    // Dividing, unlike multiplying by a ninth, cannot take white above 1.
    means[c] = (column(c) + column(c + pixel_stride) + column(c + 2 * pixel_stride)) / 9;
  }
#pragma GCC unroll 9
  for (std::size_t i = 0; i < 3 * Channels; ++i) {
    const std::size_t at = i / Channels * pixel_stride + i % Channels;
    top[at] = middle[at] = bottom[at] = means[i % Channels];
  }
}

/// The same sums for RGB in float, with a pixel in each vector.
template <>
inline void average_3x3<3, float>(float* top, std::size_t /*pixel_stride*/, std::size_t row_stride) {
  using Four = float __attribute__((vector_size(16)));
  const auto column = [&](std::size_t at) {
    Four rows[3];
#pragma GCC unroll 3
    for (std::size_t y = 0; y < 3; ++y) std::memcpy(&rows[y], top + y * row_stride + at, sizeof(Four));
    return rows[0] + rows[1] + rows[2];
  };
  const Four last = column(5);  // from one value early, so as to end with the window
  const Four mean = (column(0) + column(3) + Four{last[1], last[2], last[3], last[3]}) / 9;
  const Four left{mean[0], mean[1], mean[2], mean[0]};
  const Four right{mean[1], mean[2], mean[0], mean[1]};
#pragma GCC unroll 3
  for (std::size_t y = 0; y < 3; ++y) {
    float* const row = top + y * row_stride;
    std::memcpy(row, &left, sizeof(Four));
    std::memcpy(row + 4, &right, sizeof(Four));
    row[8] = mean[2];
  }
}

/// `corners` holds the index of each window's first value.
template <class T>
void average_windows(T* image, std::span<const std::size_t> corners, const WindowLayout& window) {
  const auto for_each_corner = [&](const auto& average) {
    constexpr std::size_t lead = 8;  // in a large photo, every window misses the cache
    for (std::size_t i = 0; i < corners.size(); ++i) {
      const T* ahead = image + corners[std::min(i + lead, corners.size() - 1)];
      __builtin_prefetch(ahead);
      __builtin_prefetch(ahead + window.rows / 2 * window.row_stride);
      __builtin_prefetch(ahead + (window.rows - 1) * window.row_stride);
      average(image + corners[i]);
    }
  };
  const bool usual = window.rows == 3 && window.columns == 3;
  const bool rgb = usual && window.channels == 3 && window.pixel_stride == 3;
  if (rgb && window.cached) {
    cpu::run_on_fastest_set([=, stride = window.row_stride] {
      T* const first = image;  // copies, which the stores cannot be taken to change
      const std::size_t row_stride = stride;
      for (const std::size_t corner : corners) average_3x3<3>(first + corner, 3, row_stride);
    });
  } else if (rgb) {
    for_each_corner([&](T* corner) { average_3x3<3>(corner, 3, window.row_stride); });
  } else if (usual && window.channels == 1) {
    for_each_corner([&](T* corner) { average_3x3<1>(corner, window.pixel_stride, window.row_stride); });
  } else {
    for_each_corner([&](T* corner) { average_window(corner, window); });
  }
}

}  // namespace iwmf::detail
