#pragma once
// The backend's operations, written the obvious way, in double.

#include <iwmf/networks/unet_operations.hpp>
#include <support/values.hpp>

namespace naive {

using Image = iwmf::Image<double>;

template <class Value>
Image tabulate(const iwmf::Shape& shape, const Value& value) {
  auto image = Image::from_shape(shape);
  for (std::size_t i = 0; i < image.size(); ++i)
    image.data()[i] = value(i / shape[2] / shape[1], i / shape[2] % shape[1], i % shape[2]);
  return image;
}

inline Image concatenate(const Image& a, const Image& b) {
  return tabulate({a.shape(0), a.shape(1), a.shape(2) + b.shape(2)},
                  [&](auto y, auto x, auto c) { return c < a.shape(2) ? a(y, x, c) : b(y, x, c - a.shape(2)); });
}

inline Image upsample(const Image& in) {
  return tabulate({2 * in.shape(0), 2 * in.shape(1), in.shape(2)},
                  [&](auto y, auto x, auto c) { return in(y / 2, x / 2, c); });
}

inline Image halve(const Image& in) {
  return tabulate({in.shape(0) / 2, in.shape(1) / 2, in.shape(2)}, [&](auto y, auto x, auto c) {
    return (in(2 * y, 2 * x, c) + in(2 * y + 1, 2 * x, c) + in(2 * y, 2 * x + 1, c) + in(2 * y + 1, 2 * x + 1, c)) / 4;
  });
}

inline Image normalise_and_activate(const Image& in, const iwmf::detail::NormSpec& norm) {
  const std::size_t group_width = in.shape(2) / norm.groups;
  std::vector<std::vector<double>> groups(norm.groups);
  for (std::size_t i = 0; i < in.size(); ++i) groups[i % in.shape(2) / group_width].push_back(in.data()[i]);
  std::vector<std::pair<double, double>> moments;
  moments.reserve(groups.size());
  for (const auto& group : groups) moments.emplace_back(support::mean(group), support::variance(group));
  return tabulate(in.shape(), [&](auto y, auto x, auto c) {
    const auto [mean, variance] = moments[c / group_width];
    const double value = (in(y, x, c) - mean) / std::sqrt(variance + norm.epsilon) * norm.weight[c] + norm.bias[c];
    return value / (1 + std::exp(-value));
  });
}

inline Image convolve(const Image& in, const iwmf::detail::ConvSpec& conv) {
  const std::size_t taps = conv.kernel * conv.kernel;
  return tabulate({in.shape(0) / conv.stride, in.shape(1) / conv.stride, conv.out}, [&](auto y, auto x, auto out) {
    double sum = conv.bias[out];
    for (std::size_t tap = 0; tap < taps; ++tap) {
      const std::size_t row = y * conv.stride + tap / conv.kernel - conv.padding;
      const std::size_t column = x * conv.stride + tap % conv.kernel - conv.padding;
      if (row >= in.shape(0) || column >= in.shape(1)) continue;
      const double* pixel = &in(row, column, 0);
      const float* weight = &conv.weight[out * conv.in * taps + tap];
      for (std::size_t c = 0; c < conv.in; ++c) sum += pixel[c] * weight[c * taps];
    }
    return sum;
  });
}

/// Each pixel holds its query, its key and its value, each split by head.
inline Image attend(const Image& fused, std::size_t heads) {
  const std::size_t width = fused.shape(2) / 3;
  const std::size_t depth = width / heads;
  const std::size_t tokens = fused.shape(0) * fused.shape(1);
  auto result = support::flat_image<double>({fused.shape(0), fused.shape(1), width}, 0);
  for (std::size_t query = 0; query < tokens; ++query) {
    for (std::size_t first = 0; first < width; first += depth) {
      double* out = result.data() + query * width + first;
      double total = 0;
      for (std::size_t key = 0; key < tokens; ++key) {
        const double* other = fused.data() + key * 3 * width + first;
        const double* own = fused.data() + query * 3 * width + first;
        const double weight = std::exp(std::inner_product(own, own + depth, other + width, 0.0) / std::sqrt(depth));
        for (std::size_t c = 0; c < depth; ++c) out[c] += weight * other[2 * width + c];
        total += weight;
      }
      for (std::size_t c = 0; c < depth; ++c) out[c] /= total;
    }
  }
  return result;
}

}  // namespace naive
