#pragma once
// One struct for each instruction set. A kernel is a template over them, and `entry` compiles it for that set
// whatever the compiler's flags. Vectors pass by reference, since their calling convention differs between sets.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iwmf/networks/instruction_set.hpp>

#if defined(IWMF_DETAIL_AVX)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define IWMF_DETAIL_KERNEL [[gnu::always_inline]] inline
#define IWMF_DETAIL_UNROLL _Pragma("GCC unroll 8")

namespace iwmf::detail::cpu {

struct Baseline {
  using Vector [[gnu::vector_size(16)]] = float;
  using Bits [[gnu::vector_size(16)]] = std::uint32_t;
  static constexpr std::size_t lanes = 4;
  static constexpr std::size_t panel_vectors = 2;  ///< Six rows of this many sums stay in registers.

  static void multiply_add(Vector& sum, float a, const Vector& b) { sum += a * b; }
  static void keep_larger(Vector& a, const Vector& b) { a = a > b ? a : b; }
  static void keep_smaller(Vector& a, const Vector& b) { a = a < b ? a : b; }

  template <auto Kernel, class Job>
  [[gnu::flatten]] static void entry(const Job& job) {
    Kernel(job);
  }
};

#if defined(IWMF_DETAIL_AVX)

struct Avx2 {
  using Vector [[gnu::vector_size(32)]] = float;
  using Bits [[gnu::vector_size(32)]] = std::uint32_t;
  static constexpr std::size_t lanes = 8;
  static constexpr std::size_t panel_vectors = 2;

  [[gnu::target("avx2,fma")]] static void multiply_add(Vector& sum, float a, const Vector& b) {
    sum = _mm256_fmadd_ps(_mm256_set1_ps(a), b, sum);
  }
  [[gnu::target("avx2,fma")]] static void keep_larger(Vector& a, const Vector& b) { a = _mm256_max_ps(a, b); }
  [[gnu::target("avx2,fma")]] static void keep_smaller(Vector& a, const Vector& b) { a = _mm256_min_ps(a, b); }

  template <auto Kernel, class Job>
  [[gnu::target("avx2,fma"), gnu::flatten]] static void entry(const Job& job) {
    Kernel(job);
  }
};

struct Avx512 {
  using Vector [[gnu::vector_size(64)]] = float;
  using Bits [[gnu::vector_size(64)]] = std::uint32_t;
  static constexpr std::size_t lanes = 16;
  static constexpr std::size_t panel_vectors = 4;

  [[gnu::target("avx512f")]] static void multiply_add(Vector& sum, float a, const Vector& b) {
    sum = _mm512_fmadd_ps(_mm512_set1_ps(a), b, sum);
  }
  // The unmasked intrinsics draw a false warning from GCC 12.
  [[gnu::target("avx512f")]] static void keep_larger(Vector& a, const Vector& b) {
    a = _mm512_maskz_max_ps(0xFFFF, a, b);
  }
  [[gnu::target("avx512f")]] static void keep_smaller(Vector& a, const Vector& b) {
    a = _mm512_maskz_min_ps(0xFFFF, a, b);
  }

  template <auto Kernel, class Job>
  [[gnu::target("avx512f"), gnu::flatten]] static void entry(const Job& job) {
    Kernel(job);
  }
};

#elif defined(__aarch64__)

struct Neon : Baseline {
  static constexpr std::size_t panel_vectors = 4;
  static void multiply_add(Vector& sum, float a, const Vector& b) { sum = vfmaq_n_f32(sum, b, a); }
};

#endif

template <class Vector>
IWMF_DETAIL_KERNEL void load(Vector& vector, const float* from) {
  std::memcpy(&vector, from, sizeof vector);
}

template <class Vector>
IWMF_DETAIL_KERNEL void store(float* to, const Vector& vector) {
  std::memcpy(to, &vector, sizeof vector);
}

/// x becomes 2^x, to 2e-7. It saturates at 2^-60 and 2^60, far from denormals and infinity.
template <class Isa>
IWMF_DETAIL_KERNEL void raise_two_to(typename Isa::Vector& x) {
  using Vector = typename Isa::Vector;
  using Bits = typename Isa::Bits;
  Isa::keep_larger(x, Vector{} - 60.0F);
  Isa::keep_smaller(x, Vector{} + 60.0F);
  // Adding 1.5 * 2^23 leaves the nearest integer in the low bits.
  constexpr float rounder = 0x1.8p23F;
  Vector rounded = x + rounder;
#ifdef __FAST_MATH__
  asm("" : "+m"(rounded));  // or the compiler would cancel the rounding
#endif
  const Vector f = x - (rounded - rounder);
  const Vector power =
      ((((1.32647272e-3F * f + 9.67151265e-3F) * f + 5.55073374e-2F) * f + 0.240222421F) * f + 0.693146978F) * f + 1.0F;
  x = reinterpret_cast<Vector>(reinterpret_cast<Bits>(power) + (reinterpret_cast<Bits>(rounded) << 23U));
}

}  // namespace iwmf::detail::cpu
