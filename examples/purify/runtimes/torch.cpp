#include <ATen/Parallel.h>

#include <iwmf/io/torch.hpp>

#include "../model.hpp"

namespace purify {

iwmf::AnyNetwork<float> open_torch_network(const std::optional<std::filesystem::path>& path,
                                           const ModelOptions& options) {
  at::set_num_threads(static_cast<int>(options.load.threads));
  iwmf::TorchOptions torch{.device = "cpu", .precision = options.load.precision};
  if (options.on_gpu()) {
    // A launcher may show each rank only its own GPU.
    const std::size_t own = options.local_rank % std::max<std::size_t>(iwmf::cuda_devices(), 1);
    torch.device = "cuda:" + std::to_string(options.gpu().value_or(own));
  }
  return path ? iwmf::load_torch_unet(*path, torch, options.load) : iwmf::builtin_torch_network(torch);
}

}  // namespace purify
