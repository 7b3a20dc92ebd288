#pragma once
// Standard normal draws from uniform words, in whole vectors, so that a draw's bits depend on its address alone.

#include <iwmf/core/philox.hpp>
#include <numbers>

namespace iwmf::detail {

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

}  // namespace iwmf::detail
