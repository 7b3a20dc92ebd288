#pragma once
// Counter-based random numbers: any draw can be made from its address alone, in any order.

#include <algorithm>
#include <array>
#include <cstdint>
#include <iwmf/core/simd.hpp>
#include <numbers>
#include <random>
#include <span>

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

using NormalBlock = std::array<float, 4 * philox_lanes>;

/// u in (0, 1] becomes sqrt(-2 ln u).
template <class Isa, class Vector = typename Isa::Vector, class Bits = typename Isa::Bits>
IWMF_DETAIL_KERNEL void to_radius(Vector& u) {
  // u = m / 2^halvings, with m between sqrt(1/2) and sqrt(2), whose bits are these.
  const Bits halvings = (0x3FB504F3 - reinterpret_cast<Bits>(u)) >> 23U;
  const auto m = reinterpret_cast<Vector>(reinterpret_cast<Bits>(u) + (halvings << 23U));
  const Vector s = (1.0F - m) / (1.0F + m);
  const Vector q = s * s;
  const Vector artanh = s * (1.0F + q * (1.0F / 3 + q * (1.0F / 5 + q * (1.0F / 7 + q * (1.0F / 9)))));
  u = 4.0F * artanh + 2 * std::numbers::ln2_v<float> * __builtin_convertvector(halvings, Vector);
  Isa::take_square_root(u);
}

/// Of 2 pi turns, by Taylor's series for half the angle to the opposite side.
template <class Vector>
IWMF_DETAIL_KERNEL void cosine_and_sine(const Vector& turns, Vector& cosine, Vector& sine) {
  const Vector half = std::numbers::pi_v<float> * (turns - 0.5F);
  Vector c = Vector{} + 1.0F;
  Vector s = c;
  IWMF_DETAIL_UNROLL
  for (int n = 12; n > 0; n -= 2) {
    c = 1.0F - half * half * (1.0F / static_cast<float>(n * (n - 1))) * c;
    s = 1.0F - half * half * (1.0F / static_cast<float>(n * (n + 1))) * s;
  }
  s *= half;
  cosine = (s - c) * (s + c);
  sine = -2.0F * s * c;
}

/// Box-Muller, in whole vectors, so that a draw's bits depend on its address alone.
/// The first half of a block's words gives the radii, and the second the angles.
template <class Isa>
IWMF_DETAIL_KERNEL void normal_block(const RandomJob<NormalBlock>& job) {
  using Vector = typename Isa::Vector;
  WordLanes lanes;
  philox_block<Isa>({job.key, job.block, job.step, &lanes});
  std::uint32_t words[4 * philox_lanes];
  for (std::size_t i = 0; i < philox_lanes; ++i) {
    IWMF_DETAIL_UNROLL
    for (std::size_t j = 0; j < 4; ++j) words[4 * i + j] = lanes[j][i];
  }
  constexpr std::size_t pairs = 2 * philox_lanes;
  for (std::size_t at = 0; at < pairs; at += Isa::lanes) {
    typename Isa::Bits first;
    typename Isa::Bits second;
    std::memcpy(&first, words + at, sizeof first);
    std::memcpy(&second, words + pairs + at, sizeof second);
    Vector radius = (__builtin_convertvector(first, Vector) + 0.5F) * 0x1p-32F;
    to_radius<Isa>(radius);
    Vector cosine;
    Vector sine;
    cosine_and_sine<Vector>((__builtin_convertvector(second, Vector) + 0.5F) * 0x1p-32F, cosine, sine);
    cpu::store(job.out->data() + at, radius * cosine);
    cpu::store(job.out->data() + pairs + at, radius * sine);
  }
}

/// Hashes two numbers under a key.
constexpr std::uint64_t derive(std::uint64_t key, std::uint64_t first, std::uint64_t second) {
  const Words words = philox(key, {low_word(first), high_word(first), low_word(second), high_word(second)});
  return joined(words[0], words[1]);
}

/// Why a stream branches. Each use has its own, so that no two stages, rounds, samples or scales share numbers.
enum class Branch { windows, measurement, stage, round, draw, selection, scale };

constexpr std::uint64_t substream(std::uint64_t stream, Branch branch, std::uint64_t index = 0) {
  return derive(stream, static_cast<std::uint64_t>(branch), index);
}

inline std::uint64_t fresh_seed() {
  std::random_device device;
  return joined(device(), device());
}

/// Maps a uniform word to [0, count), with a bias under count / 2^32.
constexpr std::size_t uniform_below(std::uint32_t word, std::size_t count) {
  return high_word(std::uint64_t{word} * count);
}

/// The random numbers of one image in one stream.
class RandomStream {
 public:
  RandomStream(std::uint64_t seed, std::uint64_t image_id, std::uint64_t stream)
      : key_(derive(seed, image_id, stream)) {}

  [[nodiscard]] Words words(std::uint32_t step, std::uint64_t index) const {
    return philox(key_, {low_word(index), high_word(index), step, 0});
  }

  /// words() at each index of a block of philox_lanes.
  [[nodiscard]] WordLanes block_words(std::uint32_t step, std::uint64_t block) const {
    WordLanes words;
    const RandomJob<WordLanes> job{key_, block, step, &words};
    cpu::for_fastest_set([&]<class Isa>(Isa) { Isa::template entry<philox_block<Isa>>(job); });
    return words;
  }

  /// The standard normal draws of a step, from `position` on.
  template <class T>
  void normals(std::uint32_t step, std::uint64_t position, std::span<T> out) const {
    NormalBlock block;
    while (!out.empty()) {
      const RandomJob<NormalBlock> job{key_, position / block.size(), step, &block};
      cpu::for_fastest_set([&]<class Isa>(Isa) { Isa::template entry<normal_block<Isa>>(job); });
      const std::size_t skipped = position % block.size();
      const std::size_t count = std::min(out.size(), block.size() - skipped);
      std::copy_n(block.data() + skipped, count, out.data());
      out = out.subspan(count);
      position += count;
    }
  }

 private:
  std::uint64_t key_;
};

}  // namespace iwmf::detail
