#pragma once
// Opens a checkpoint for the LibTorch backend. Adds LibTorch and nlohmann/json to what the library needs.

#include <iwmf/io/checkpoint/open.hpp>
#include <iwmf/networks/torch.hpp>

namespace iwmf {

/// Opens whatever load_unet() opens, and keeps the weights on the device.
inline Unet load_torch_unet(const std::filesystem::path& path, const TorchOptions& torch = {},
                            const LoadOptions& options = {}) {
  detail::aten::guarded(torch.device, [&] { return detail::aten::place_for(torch); });  // no fault of the file's
  return detail::open_checkpoint(path, options).build([&](const auto& config, const auto& reader) {
    return detail::make_torch_unet(detail::with_options(config, {.size = options.size, .any_size = options.any_size}),
                                   reader, torch);
  });
}

}  // namespace iwmf
