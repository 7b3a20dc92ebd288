#pragma once
// The U-Net on the native kernels.

#include <iwmf/networks/cpu/backend.hpp>
#include <iwmf/networks/cpu/int16_kernels.hpp>
#include <iwmf/networks/unet.hpp>

namespace iwmf::detail {

[[gnu::cold]] inline Unet unet_on(const cpu::Backend& backend, const UnetConfig& config, const WeightReader& reader) {
  auto model = std::make_shared<const UnetModel<cpu::Backend>>(config, reader, backend);
  return {config, [model, backend](const Batch<float>& x, const std::vector<float>& time, Context& context) {
            cpu::Pass pass(backend.kernels(), context);
            return pass.to_batch((*model)(pass, pass.from_values(x.data(), x.shape(0), image_shape(x)),
                                          pass.from_values(time.data(), 1, {1, 1, time.size()})));
          }};
}

[[gnu::cold]] IWMF_DETAIL_HEAVY Unet make_cpu_unet(const UnetConfig& stored, const WeightReader& reader,
                                                   const UnetOptions& options) {
  check_native_precision(options.precision);
  const InstructionSet set = options.instruction_set.value_or(cpu::fastest_set());
  const auto& kernels = options.precision == Precision::int16 ? cpu::int16_kernels_for(set) : cpu::kernels_for(set);
  return unet_on({kernels, options.threads}, with_options(stored, options), reader);
}

[[gnu::cold]] IWMF_DETAIL_HEAVY Unet make_usual_cpu_unet(const UnetConfig& config, const WeightReader& reader) {
  return unet_on({*cpu::for_fastest_set([]<class Isa>(Isa) { return &cpu::small_kernels_of<Isa>; }), 1}, config,
                 reader);
}

}  // namespace iwmf::detail
