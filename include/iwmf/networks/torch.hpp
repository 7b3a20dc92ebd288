#pragma once
// The U-Net on LibTorch, for GPUs. iwmf/io/torch.hpp opens checkpoints for it.

#include <ATen/Context.h>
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
#include <c10/core/InferenceMode.h>

#include <iwmf/networks/builtin.hpp>

namespace iwmf {

struct TorchOptions {
  std::string device = "cuda";  ///< "cuda", "cuda:N" or "cpu". One that is missing is an error.
  Precision precision = Precision::float32;
  std::size_t batch_pixels = 1 << 20;  ///< Purifiers put images in batches of about this many pixels.
};

/// How many GPUs LibTorch can use; 0 if it was built without CUDA.
inline std::size_t cuda_devices() {
  return at::hasCUDA() ? static_cast<std::size_t>(at::detail::getCUDAHooks().deviceCount()) : 0;
}

namespace detail {
namespace aten {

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

/// Runs `work` without autograd, and turns LibTorch's exceptions into one-line Errors.
template <class Work>
auto guarded(const std::string& device, const Work& work) {
  try {
    const c10::InferenceMode no_gradients;
    return work();
  } catch (const c10::Error& error) {
    const std::string message = error.what_without_backtrace();
    if (message.find("out of memory") != std::string::npos || message.find("can't allocate") != std::string::npos) {
      fail(ErrorKind::out_of_memory, "the device ", device,
           " ran out of memory; use a smaller batch, 16 bits or smaller images");
    }
    fail(ErrorKind::bad_model, "LibTorch on ", device, ": ", message.substr(0, message.find('\n')));
  }
}

inline at::TensorOptions place_for(const TorchOptions& options) {
  const at::Device device(options.device);
  if (!device.is_cpu() && !device.is_cuda())
    fail(ErrorKind::bad_setting, "the device must be cuda, cuda:N or cpu, but is ", options.device);
  const at::DeviceIndex index = std::max<at::DeviceIndex>(device.index(), 0);
  if (device.is_cuda() && static_cast<std::size_t>(index) >= cuda_devices()) {
    fail(ErrorKind::bad_model, "there is no GPU ", options.device, ": LibTorch finds ", cuda_devices(),
         cuda_devices() == 0 ? "; it needs a build with CUDA, and NVIDIA's driver" : ", counted from 0");
  }
  if (options.precision == Precision::int16) {
    fail(ErrorKind::bad_setting, "the precision int16 is for the native kernels; LibTorch has bfloat16 and float16");
  }
  constexpr std::array types{at::kFloat, at::kBFloat16, at::kHalf};
  // With its index, so that every thread means the same GPU.
  return at::TensorOptions(device.is_cuda() ? at::Device(at::kCUDA, index) : device)
      .dtype(types.at(static_cast<std::size_t>(options.precision)));
}

}  // namespace aten

[[gnu::cold]] inline Unet make_torch_unet(UnetConfig config, const WeightReader& reader, const TorchOptions& options) {
  config.batch_pixels = options.batch_pixels;
  return aten::guarded(options.device, [&] {
    const at::TensorOptions place = aten::place_for(options);
    auto model = std::make_shared<const UnetModel<aten::Backend>>(config, reader, aten::Backend(place));
    return Unet(config, [model, place, device = options.device](const Batch<float>& x, const std::vector<float>& time,
                                                                Context& context) {
      return aten::guarded(device, [&] {
        aten::Pass pass(place, context);
        return aten::Pass::to_batch((*model)(pass, pass.from_values(x.data(), x.shape(0), image_shape(x)),
                                             pass.from_values(time.data(), 1, {1, 1, time.size()})));
      });
    });
  });
}

}  // namespace detail

/// The built-in network, with its weights on a device. On the CPU its threads are LibTorch's, not a call's.
inline Unet builtin_torch_network(const TorchOptions& options = {}) {
  return detail::builtin_with_students([options](const detail::UnetConfig& config, const detail::WeightReader& reader) {
    return detail::make_torch_unet(config, reader, options);
  });
}

}  // namespace iwmf
