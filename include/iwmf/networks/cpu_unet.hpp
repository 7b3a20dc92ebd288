#pragma once
// The U-Net on the native kernels.

#include <iwmf/networks/cpu/backend.hpp>
#include <iwmf/networks/unet.hpp>

namespace iwmf::detail {

[[gnu::cold]] IWMF_DETAIL_HEAVY Unet make_cpu_unet(const UnetConfig& stored, const WeightReader& reader,
                                                   const UnetOptions& options) {
  const UnetConfig config = with_options(stored, options);
  const cpu::Backend backend(options.instruction_set.value_or(available_instruction_sets().back()), options.threads);
  auto model = std::make_shared<const UnetModel<cpu::Backend>>(config, reader, backend);
  return {config, [model, backend](const Batch<float>& x, const std::vector<float>& time, Context& context) {
            cpu::Pass pass(backend.kernels(), context);
            return pass.to_batch((*model)(pass, pass.from_values(x.data(), x.shape(0), image_shape(x)),
                                          pass.from_values(time.data(), 1, {1, 1, time.size()})));
          }};
}

}  // namespace iwmf::detail
