#pragma once

#include <iwmf/core/compiler.hpp>
#include <string_view>
#include <vector>

// On Windows, GCC spills wide vectors with aligned moves to a stack that it has not aligned (its bug 54412). It stays
// with the baseline unless the build passes -Wa,-muse-unaligned-vector-move, and says so with this macro.
#if defined(__x86_64__) && (defined(__clang__) || !defined(_WIN32) || defined(IWMF_UNALIGNED_VECTOR_MOVES))
#define IWMF_DETAIL_AVX 1
#endif

namespace iwmf {

/// The kernels that the native U-Net runs. `baseline` works everywhere.
enum class InstructionSet { baseline, neon, avx2, avx512 };

constexpr std::string_view name_of(InstructionSet set) {
  constexpr std::string_view names[] = {"baseline", "neon", "avx2", "avx512"};
  return names[static_cast<int>(set)];
}

/// Those that this processor has, the fastest last.
[[gnu::cold]] inline std::vector<InstructionSet> available_instruction_sets() {
  std::vector sets{InstructionSet::baseline};
#if defined(IWMF_DETAIL_AVX)
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) sets.push_back(InstructionSet::avx2);
  if (__builtin_cpu_supports("avx512f")) sets.push_back(InstructionSet::avx512);
#elif defined(__aarch64__)
  sets.push_back(InstructionSet::neon);
#endif
  return sets;
}

}  // namespace iwmf
