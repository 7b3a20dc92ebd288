#pragma once
// Counter-based random numbers: any draw can be made from its address alone, in any order.

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cstdint>
#include <numbers>
#include <random>
#include <span>

namespace iwmf::detail {

using Words = std::array<std::uint32_t, 4>;

constexpr std::uint32_t low_word(std::uint64_t value) { return static_cast<std::uint32_t>(value); }
constexpr std::uint32_t high_word(std::uint64_t value) { return static_cast<std::uint32_t>(value >> 32U); }
constexpr std::uint64_t joined(std::uint32_t low, std::uint32_t high) { return std::uint64_t{high} << 32U | low; }

/// Philox4x32-10 (Salmon et al., 2011).
constexpr Words philox(std::uint64_t key, Words counter) {
  std::uint32_t key0 = low_word(key);
  std::uint32_t key1 = high_word(key);
#pragma GCC unroll 10
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * counter[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * counter[2];
    counter = {high_word(second) ^ counter[1] ^ key0, low_word(second), high_word(first) ^ counter[3] ^ key1,
               low_word(first)};
    key0 += 0x9E3779B9;
    key1 += 0xBB67AE85;
  }
  return counter;
}

/// Hashes two numbers under a key.
constexpr std::uint64_t derive(std::uint64_t key, std::uint64_t first, std::uint64_t second) {
  const Words words = philox(key, {low_word(first), high_word(first), low_word(second), high_word(second)});
  return joined(words[0], words[1]);
}

/// Why a stream branches. Each use has its own, so that no two stages, rounds or draws share numbers.
enum class Branch { windows, measurement, stage, round, draw, selection };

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

  /// The standard normal draws of a step, from `position` on.
  template <class T>
  void normals(std::uint32_t step, std::uint64_t position, std::span<T> out) const {
    alignas(64) Block block;
    while (!out.empty()) {
      fill_block(step, position / block.size(), block);
      const std::size_t skipped = position % block.size();
      const std::size_t count = std::min(out.size(), block.size() - skipped);
      std::copy_n(block.data() + skipped, count, out.data());
      out = out.subspan(count);
      position += count;
    }
  }

 private:
  static constexpr std::size_t pairs = 32;
  using Block = std::array<float, 2 * pairs>;

  /// Box-Muller. Whole, aligned blocks keep Eigen on its vector path, so a draw's bits depend on its address alone.
  void fill_block(std::uint32_t step, std::uint64_t index, Block& block) const {
    alignas(64) Block uniform;
    for (std::size_t i = 0; i < block.size() / 4; ++i) {
      const Words four = words(step, index * (block.size() / 4) + i);
      for (std::size_t j = 0; j < 4; ++j) uniform[4 * i + j] = (static_cast<float>(four[j]) + 0.5F) * 0x1p-32F;
    }
    using Half = Eigen::Map<Eigen::ArrayXf>;
    Half radius(uniform.data(), pairs);
    Half angle(uniform.data() + pairs, pairs);
    radius = (-2 * radius.log()).abs().sqrt();
    angle *= 2 * std::numbers::pi_v<float>;
    Half(block.data(), pairs) = radius * angle.cos();
    Half(block.data() + pairs, pairs) = radius * angle.sin();
  }

  std::uint64_t key_;
};

}  // namespace iwmf::detail
