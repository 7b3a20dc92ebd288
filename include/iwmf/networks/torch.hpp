#pragma once
// The U-Net on LibTorch, for GPUs. iwmf/io/torch.hpp opens checkpoints for it.

#include <ATen/Context.h>
#include <c10/core/InferenceMode.h>

#include <iwmf/networks/builtin.hpp>
#include <iwmf/networks/torch/backend.hpp>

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
  return detail::make_torch_unet(detail::builtin_config(), detail::builtin_tensor, options);
}

}  // namespace iwmf
