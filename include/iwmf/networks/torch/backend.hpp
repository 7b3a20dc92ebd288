#pragma once
// The U-Net's operations on ATen tensors, on any of LibTorch's devices.

#include <ATen/core/Tensor.h>
#include <ATen/ops/_convolution.h>
#include <ATen/ops/avg_pool2d.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/group_norm.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/upsample_nearest2d.h>

#include <iwmf/core/context.hpp>
#include <iwmf/core/image.hpp>
#include <iwmf/networks/unet_operations.hpp>

namespace iwmf::detail::aten {

using Tensor = at::Tensor;  ///< N x C x H x W, with the channels last in memory.

struct Norm {
  std::int64_t groups = 1;
  double epsilon = 0;
  Tensor weight, bias;
};

struct Conv {
  Tensor weight, bias;
  std::int64_t stride = 1, padding = 0;
};

using In = Input<Tensor, Norm>;

/// Refers to the values, without a copy.
inline Tensor view_of(const float* values, const std::vector<std::size_t>& shape) {
  return at::from_blob(const_cast<float*>(values), std::vector<std::int64_t>(shape.begin(), shape.end()), at::kFloat);
}

/// One call of a network.
class Pass {
 public:
  Pass(at::TensorOptions place, const Context& context) : place_(place), context_(context) {}

  [[nodiscard]] Tensor from_values(const float* values, std::size_t count, const Shape& shape) const {
    return view_of(values, {count, shape[0], shape[1], shape[2]}).to(place_).permute({0, 3, 1, 2});
  }

  static Batch<float> to_batch(const Tensor& tensor) {
    const Tensor images = tensor.permute({0, 2, 3, 1});
    const std::vector<std::size_t> shape(images.sizes().begin(), images.sizes().end());
    auto batch = Batch<float>::from_shape(shape);
    view_of(batch.data(), shape).copy_(images.to(at::kFloat));  // converted on the device
    return batch;
  }

  [[nodiscard]] Tensor convolve(const Conv& conv, const In& input, const Output<Tensor>& output) const {
    context_.check_stop();
    Tensor x = materialise(input);
    if (conv.stride == 2 && conv.padding == 0) x = at::constant_pad_nd(x, {0, 1, 0, 1});
    // Only this form can forbid TF32, which keeps ten bits, without changing a setting of the whole process.
    x = at::_convolution(x, conv.weight, conv.bias, {conv.stride, conv.stride}, {conv.padding, conv.padding}, {1, 1},
                         /*transposed=*/false, {0, 0}, /*groups=*/1, /*benchmark=*/false, /*deterministic=*/false,
                         /*cudnn_enabled=*/true, /*allow_tf32=*/false);
    if (output.channel_bias != nullptr) x.add_(*output.channel_bias);
    if (output.residual != nullptr) x.add_(*output.residual);
    return output.scale == 1 ? x : x.mul_(output.scale);
  }

  static Tensor attend(const Tensor& fused, std::size_t heads, const Tensor* plain = nullptr) {
    const at::IntArrayRef shape = fused.sizes();
    const auto parts_of = [&](const Tensor& tensor, std::int64_t count) {
      return tensor.permute({0, 2, 3, 1})
          .reshape({shape[0], shape[2] * shape[3], count, static_cast<std::int64_t>(heads), -1})
          .permute({2, 0, 3, 1, 4})
          .unbind();
    };
    std::vector<Tensor> parts = parts_of(fused, plain != nullptr ? 1 : 3);
    if (plain != nullptr) parts.resize(3, parts_of(*plain, 1)[0]);
    const Tensor attended = at::scaled_dot_product_attention(parts[0], parts[1], parts[2]);
    return attended.transpose(1, 2).reshape({shape[0], shape[2], shape[3], -1}).permute({0, 3, 1, 2});
  }

  static Tensor halve(const In& input) { return at::avg_pool2d(materialise(input), {2, 2}); }

  static Tensor materialise(const In& input) {
    Tensor x = input.skip != nullptr ? at::cat({*input.tensor, *input.skip}, 1) : *input.tensor;
    if (const Norm* norm = input.norm) x = at::group_norm(x, norm->groups, norm->weight, norm->bias, norm->epsilon);
    if (input.modulation != nullptr) {
      const std::vector<Tensor> scale_and_shift = input.modulation->chunk(2, 1);
      x = scale_and_shift[1].addcmul(x, scale_and_shift[0].add(1));
    }
    if (input.activate) x = x.is_same(*input.tensor) ? at::silu(x) : at::silu_(x);
    if (input.upsample) x = at::upsample_nearest2d(x, at::IntArrayRef{2 * x.size(2), 2 * x.size(3)});
    return x.contiguous(at::MemoryFormat::ChannelsLast);
  }

 private:
  at::TensorOptions place_;
  const Context& context_;
};

class Backend {
 public:
  using Tensor = aten::Tensor;
  using Norm = aten::Norm;
  using Conv = aten::Conv;
  using In = aten::In;
  using Pass = aten::Pass;

  explicit Backend(at::TensorOptions place) : place_(place) {}

  [[nodiscard]] Norm make_norm(const NormSpec& spec) const {
    return {static_cast<std::int64_t>(spec.groups), spec.epsilon, stored(spec.weight, {spec.weight.size()}),
            stored(spec.bias, {spec.bias.size()})};
  }

  [[nodiscard]] Conv make_conv(const ConvSpec& spec) const {
    const Tensor weight = stored(spec.weight, {spec.out, spec.in, spec.kernel, spec.kernel});
    return {weight.contiguous(at::MemoryFormat::ChannelsLast), stored(spec.bias, {spec.out}),
            static_cast<std::int64_t>(spec.stride), static_cast<std::int64_t>(spec.padding)};
  }

 private:
  [[nodiscard]] Tensor stored(const std::vector<float>& values, const std::vector<std::size_t>& shape) const {
    return view_of(values.data(), shape).to(place_, /*non_blocking=*/false, /*copy=*/true);
  }

  at::TensorOptions place_;
};

}  // namespace iwmf::detail::aten
