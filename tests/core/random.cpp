#include <complex>
#include <iwmf/core/random.hpp>
#include <support/catch.hpp>
#include <support/values.hpp>

namespace {
std::vector<double> normals(const iwmf::detail::RandomStream& random, std::uint32_t step, std::size_t count,
                            std::uint64_t position = 0) {
  std::vector<double> values(count);
  random.normals<double>(step, position, values);
  return values;
}
}  // namespace

TEST_CASE("Philox gives the known answers of Random123") {
  using iwmf::detail::philox;
  using iwmf::detail::Words;
  CHECK(philox(0, {0, 0, 0, 0}) == Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  CHECK(philox(0x299f31d0a4093822, {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}) ==
        Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1});
}

TEST_CASE("every instruction set gives Box-Muller's draws from Philox's words") {
  using namespace iwmf::detail;
  constexpr std::uint64_t key = 0x299f31d0a4093822;
  for (const iwmf::InstructionSet set : iwmf::available_instruction_sets()) {
    double worst = 0;
    for (std::uint64_t block = 0xFFFFF00; block < 0x10000100; ++block) {  // across a carry of the counter
      NormalBlock draws;
      const RandomJob<NormalBlock> job{key, block, 5, &draws};
      cpu::for_instruction_set(set, [&]<class Isa>(Isa) { Isa::template entry<normal_block<Isa>>(job); });
      const auto uniform = [&](std::size_t i) {
        const std::uint64_t counter = block * philox_lanes + i / 4;
        const std::uint32_t word = philox(key, {low_word(counter), high_word(counter), 5, 0})[i % 4];
        return static_cast<double>((static_cast<float>(word) + 0.5F) * 0x1p-32F);
      };
      for (std::size_t i = 0; i < 32; ++i) {
        const auto expected = std::polar(std::sqrt(-2 * std::log(uniform(i))), 2 * std::numbers::pi * uniform(32 + i));
        worst = std::max(worst, std::abs(expected - std::complex<double>(draws[i], draws[32 + i])));
      }
    }
    CAPTURE(name_of(set));
    CHECK(worst < 3e-6);
  }
}

TEST_CASE("the draws are standard normal") {
  auto values = normals({1, 2, 3}, 0, 50'000);
  const auto count = static_cast<double>(values.size());
  CHECK(std::abs(support::variance(values) - 1) < 0.02);
  std::sort(values.begin(), values.end());
  double distance = 0;  // Kolmogorov's
  for (std::size_t i = 0; i < values.size(); ++i) {
    distance = std::max(distance, std::abs(std::erfc(-values[i] / std::sqrt(2)) / 2 - static_cast<double>(i) / count));
  }
  CHECK(distance < 1.95 / std::sqrt(count));
}

TEST_CASE("a draw depends on its address alone") {
  const auto whole = normals({1, 2, 3}, 4, 300);
  CHECK(normals({1, 2, 3}, 4, 131, 61) == std::vector(whole.begin() + 61, whole.begin() + 192));
}

TEST_CASE("seeds, images, streams, steps and neighbours are uncorrelated") {
  constexpr std::size_t count = 20'000;
  const auto base = normals({1, 1, 1}, 1, count);
  for (const auto& other :
       {normals({2, 1, 1}, 1, count), normals({1, 2, 1}, 1, count), normals({1, 1, 2}, 1, count),
        normals({1, 1, 1}, 2, count), normals({1, 1, 1}, 1, count, 1), normals({1, 1, 1}, 1, count, 32)}) {
    CHECK(std::abs(support::correlation(base, other)) < 4 / std::sqrt(count));
  }
}
