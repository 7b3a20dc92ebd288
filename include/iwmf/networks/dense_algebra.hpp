#pragma once
// Dense layers that follow one another, made into one when a network is loaded.

#include <iwmf/core/simd.hpp>
#include <iwmf/networks/unet_operations.hpp>

namespace iwmf::detail {

/// second(first(x)), for square layers of one width.
inline ConvSpec composed(const ConvSpec& second, const ConvSpec& first) {
  const std::size_t width = first.in;
  ConvSpec both = second;
  both.weight.assign(width * width, 0);
  for (std::size_t row = 0; row < width; ++row) {
    float* sums = &both.weight[row * width];
    for (std::size_t k = 0; k < width; ++k) {
      const float factor = second.weight[row * width + k];
      const float* values = &first.weight[k * width];
      std::size_t i = 0;
      for (cpu::Baseline::Vector sum, value; i + 4 <= width; i += 4) {
        cpu::load(sum, sums + i);
        cpu::load(value, values + i);
        cpu::store(sums + i, sum + factor * value);
      }
      for (; i < width; ++i) sums[i] += factor * values[i];
      both.bias[row] += factor * first.bias[k];
    }
  }
  return both;
}

inline std::vector<float> transposed(std::vector<float> matrix, std::size_t width) {
  for (std::size_t row = 0; row < width; ++row) {
    for (std::size_t k = 0; k < row; ++k) std::swap(matrix[row * width + k], matrix[k * width + row]);
  }
  return matrix;
}

/// With no bias.
inline ConvSpec transposed(ConvSpec layer) {
  layer.weight = transposed(std::move(layer.weight), layer.in);
  layer.bias.assign(layer.out, 0);
  return layer;
}

}  // namespace iwmf::detail
