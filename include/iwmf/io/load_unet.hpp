#pragma once
// A checkpoint on the native kernels.

#include <iwmf/io/checkpoint.hpp>
#include <iwmf/io/checkpoint/open.hpp>

namespace iwmf {

IWMF_DETAIL_HEAVY Unet load_unet(const std::filesystem::path& path, const LoadOptions& options) {
  const UnetOptions unet{options.instruction_set, options.threads, options.size, options.any_size, options.precision};
  detail::check_native_precision(options.precision);  // no fault of the file's
  return detail::open_checkpoint(path, options).build([&](const auto& config, const auto& reader) {
    return detail::make_cpu_unet(config, reader, unet);
  });
}

}  // namespace iwmf
