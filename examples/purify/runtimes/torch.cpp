#include <ATen/Parallel.h>

#include <iwmf/io/torch.hpp>

#include "../model.hpp"

namespace purify {

iwmf::AnyNetwork<float> open_torch_network(const std::optional<std::filesystem::path>& path,
                                           const ModelOptions& options) {
  at::set_num_threads(static_cast<int>(options.load.threads));
  iwmf::TorchOptions torch{.device = "cpu", .precision = options.load.precision};
  if (options.on_gpu()) torch.device = "cuda:" + std::to_string(options.gpu(iwmf::cuda_devices()));
  return path ? iwmf::load_torch_unet(*path, torch, options.load) : iwmf::builtin_torch_network(torch);
}

}  // namespace purify
