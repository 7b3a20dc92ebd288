#pragma once
// What the U-Net asks of a backend. The operations are coarse, so that a backend can fuse them.
//
// A backend has the types Tensor, Norm and Conv, makes the last two with make_norm() and make_conv(), and has a
// Pass for each call, with convolve(), attend(), halve() and materialise().
//
// In attend(fused, heads, plain), each pixel of `fused` holds its query, key and value, each split by head. Given
// `plain`, it holds the query alone, and the pixels of `plain` are both the keys and the values.

#include <iwmf/core/image.hpp>
#include <vector>

namespace iwmf::detail {

struct NormSpec {
  std::size_t groups = 1;
  double epsilon = 0;
  std::vector<float> weight{}, bias{};
};

/// A dense layer is a 1 x 1 convolution of a 1 x 1 image.
struct ConvSpec {
  std::size_t in = 0;
  std::size_t out = 0;
  std::size_t kernel = 3;
  std::size_t stride = 1;
  std::size_t padding = 1;        ///< Zeros above and to the left. Below and to the right there are as many as needed.
  std::size_t skip_channels = 0;  ///< How many of `in` come from Input::skip.
  std::size_t typical_side = 1;   ///< Of the output. The choice of kernel may depend on this, and never on the batch.
  std::vector<float> weight{};    ///< out x in x kernel x kernel
  std::vector<float> bias{};
};

/// second(first(x)) as one dense layer, for square layers of one width.
inline ConvSpec composed(const ConvSpec& second, const ConvSpec& first) {
  const std::size_t width = first.in;
  ConvSpec both = second;
  both.weight.assign(width * width, 0);
  for (std::size_t row = 0; row < width; ++row) {
    const std::span sums(&both.weight[row * width], width);
    for (std::size_t k = 0; k < width; ++k) {
      const float factor = second.weight[row * width + k];
      change_each(sums, std::span(&first.weight[k * width], width),
                  [factor](float sum, float value) { return sum + factor * value; });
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

/// What happens to a tensor on its way into an operation, in this order.
template <class Tensor, class Norm>
struct Input {
  const Tensor* tensor = nullptr;
  const Tensor* skip = nullptr;  ///< Concatenated after the tensor's channels.
  const Norm* norm = nullptr;
  const Tensor* modulation = nullptr;  ///< 1 x 1, holding every scale and then every shift: x (1 + scale) + shift.
  bool activate = false;               ///< SiLU
  bool upsample = false;               ///< Each pixel becomes 2 x 2.
};

/// What happens to a convolution's result: (result + channel_bias + residual) * scale.
template <class Tensor>
struct Output {
  const Tensor* channel_bias = nullptr;  ///< 1 x 1
  const Tensor* residual = nullptr;
  float scale = 1;
  /// The residual, or the input of a 1 x 1 convolution, if the caller is done with it. The result may take its memory.
  const Tensor* spent = nullptr;
};

}  // namespace iwmf::detail
