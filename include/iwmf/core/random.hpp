#pragma once
// Counter-based random numbers: any draw can be made from its address alone, in any order.

#include <algorithm>
#include <array>
#include <cstdint>
#include <iwmf/core/box_muller.hpp>
#include <random>
#include <span>

namespace iwmf::detail {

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
