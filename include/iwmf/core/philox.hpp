#pragma once
// The generator: four random words for each key and counter.

#include <array>
#include <iwmf/core/simd.hpp>

namespace iwmf::detail {

using Words = std::array<std::uint32_t, 4>;

constexpr std::uint32_t low_word(std::uint64_t value) { return static_cast<std::uint32_t>(value); }
constexpr std::uint32_t high_word(std::uint64_t value) { return static_cast<std::uint32_t>(value >> 32U); }
constexpr std::uint64_t joined(std::uint32_t low, std::uint32_t high) { return std::uint64_t{high} << 32U | low; }

inline constexpr std::uint32_t philox_multipliers[] = {0xD2511F53, 0xCD9E8D57};
inline constexpr std::uint32_t philox_key_steps[] = {0x9E3779B9, 0xBB67AE85};

/// Philox4x32-10 (Salmon et al., 2011).
constexpr Words philox(std::uint64_t key, Words counter) {
  std::uint32_t key0 = low_word(key);
  std::uint32_t key1 = high_word(key);
#pragma GCC unroll 10
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{philox_multipliers[0]} * counter[0];
    const std::uint64_t second = std::uint64_t{philox_multipliers[1]} * counter[2];
    counter = {high_word(second) ^ counter[1] ^ key0, low_word(second), high_word(first) ^ counter[3] ^ key1,
               low_word(first)};
    key0 += philox_key_steps[0];
    key1 += philox_key_steps[1];
  }
  return counter;
}

constexpr std::size_t philox_lanes = 16;

/// The words of consecutive counters: `[j][i]` is word j of counter i.
using WordLanes = std::array<std::array<std::uint32_t, philox_lanes>, 4>;

/// The address of a block of random numbers, and where they go.
template <class Block>
struct RandomJob {
  std::uint64_t key, block;
  std::uint32_t step;
  Block* out;
};

/// The same rounds in vectors. Each word is the low half of a lane; what gathers in the high half is never used.
template <class Isa>
IWMF_DETAIL_KERNEL void philox_block(const RandomJob<WordLanes>& job) {
  using Wide = typename Isa::Wide;
  static constexpr std::uint64_t lane_numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
  for (std::size_t at = 0; at < philox_lanes; at += Isa::lanes / 2) {
    Wide words[4]{};
    std::memcpy(&words[0], lane_numbers, sizeof(Wide));
    words[0] += job.block * philox_lanes + at;
    words[1] = words[0] >> 32U;
    words[2] = (words[0] << 32U) + job.step;  // a plain broadcast draws a false warning from GCC 12
#pragma GCC unroll 10
    for (std::uint32_t round = 0; round < 10; ++round) {
      Wide first = words[0];
      Wide second = words[2];
      Isa::multiply_low_words(first, philox_multipliers[0]);
      Isa::multiply_low_words(second, philox_multipliers[1]);
      words[0] = second >> 32U ^ words[1] ^ (low_word(job.key) + round * philox_key_steps[0]);
      words[2] = first >> 32U ^ words[3] ^ (high_word(job.key) + round * philox_key_steps[1]);
      words[1] = second;
      words[3] = first;
    }
    IWMF_DETAIL_UNROLL
    for (std::size_t j = 0; j < 4; ++j) {
      const auto narrow = __builtin_convertvector(words[j], typename Isa::Narrow);
      std::memcpy(&(*job.out)[j][at], &narrow, sizeof narrow);
    }
  }
}

}  // namespace iwmf::detail
