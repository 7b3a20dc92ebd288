#pragma once
// Opens published networks and your own. Adds nlohmann/json to what the library needs.

#include <iwmf/io/checkpoint/open.hpp>
#include <iwmf/networks/unet.hpp>

namespace iwmf {

/// Loads a diffusers folder, or one file of weights: see docs/models.md. Nothing in a file is ever executed.
inline Unet load_unet(const std::filesystem::path& path, const LoadOptions& options = {}) {
  const detail::Checkpoint checkpoint = detail::open_checkpoint(path, options);
  return checkpoint.build([&](const detail::UnetConfig& config, const detail::WeightReader& reader) {
    return detail::make_cpu_unet(config, reader,
                                 {.instruction_set = options.instruction_set,
                                  .threads = options.threads,
                                  .size = options.size,
                                  .any_size = options.any_size});
  });
}

}  // namespace iwmf
