#pragma once
// What the processor can multiply and add when nothing else holds it up.

#include <iwmf/core/simd.hpp>
#include <iwmf/core/team.hpp>

#include "timing.hpp"

namespace bench {

struct PeakJob {
  static constexpr std::size_t chains = 12;  ///< Enough to hide the latency.
  static constexpr std::size_t rounds = 2'000'000;
  float* values;
};

template <class Isa>
IWMF_DETAIL_KERNEL void spin(const PeakJob& job) {
  typename Isa::Vector sums[PeakJob::chains], factor;
  iwmf::detail::cpu::load(factor, job.values);
#pragma GCC unroll 12
  for (std::size_t i = 0; i < PeakJob::chains; ++i) iwmf::detail::cpu::load(sums[i], job.values + i);
  for (std::size_t round = 0; round < PeakJob::rounds; ++round) {
#pragma GCC unroll 12
    for (auto& sum : sums) Isa::multiply_add(sum, 0.5F, factor);
  }
#pragma GCC unroll 12
  for (std::size_t i = 0; i < PeakJob::chains; ++i) iwmf::detail::cpu::store(job.values + i, sums[i]);
}

template <class Isa>
double peak_flops_of() {
  iwmf::detail::Team team(0);
  const auto run = [](std::size_t, std::size_t) {
    std::vector<float> values(64, 1);
    void (*volatile kernel)(const PeakJob&) = Isa::template entry<spin<Isa>, PeakJob>;  // so that it is not dropped
    kernel({values.data()});
  };
  const std::size_t tasks = 8 * team.size();
  return static_cast<double>(2 * tasks * PeakJob::chains * PeakJob::rounds * Isa::lanes) /
         median_seconds([&] { team.for_each(tasks, run); }, 0.3);
}

/// On all the CPUs.
inline double peak_flops([[maybe_unused]] iwmf::InstructionSet set) {
  namespace cpu = iwmf::detail::cpu;
#if defined(IWMF_DETAIL_AVX)
  if (set == iwmf::InstructionSet::avx512) return peak_flops_of<cpu::Avx512>();
  if (set == iwmf::InstructionSet::avx2) return peak_flops_of<cpu::Avx2>();
#elif defined(__aarch64__)
  if (set == iwmf::InstructionSet::neon) return peak_flops_of<cpu::Neon>();
#endif
  return peak_flops_of<cpu::Baseline>();
}

}  // namespace bench
