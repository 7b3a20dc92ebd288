#pragma once
// One struct for each instruction set. A kernel is a template over them, and `entry` compiles it for that set
// whatever the compiler's flags. Vectors pass by reference, since their calling convention differs between sets.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iwmf/core/instruction_set.hpp>
#include <iwmf/core/once.hpp>

#if defined(__aarch64__)
#include <arm_neon.h>
#endif

#define IWMF_DETAIL_KERNEL [[gnu::always_inline]] inline
#define IWMF_DETAIL_UNROLL _Pragma("GCC unroll 8")

namespace iwmf::detail::cpu {

struct Baseline {
  using Vector [[gnu::vector_size(16)]] = float;
  using Bits [[gnu::vector_size(16)]] = std::uint32_t;
  using Wide [[gnu::vector_size(16)]] = std::uint64_t;
  using Narrow [[gnu::vector_size(8)]] = std::uint32_t;
  static constexpr std::size_t lanes = 4;
  static constexpr std::size_t panel_vectors = 2;  ///< Six rows of this many sums stay in registers.

  static void multiply_add(Vector& sum, float a, const Vector& b) { sum += a * b; }
  static void keep_larger(Vector& a, const Vector& b) { a = a > b ? a : b; }
  static void keep_smaller(Vector& a, const Vector& b) { a = a < b ? a : b; }
  static void take_square_root(Vector& a) {
    for (std::size_t i = 0; i < lanes; ++i) a[i] = __builtin_sqrtf(a[i]);
  }
  static void multiply_low_words(Wide& a, std::uint32_t b) {
    a = Wide{(a[0] & 0xFFFFFFFF) * b, (a[1] & 0xFFFFFFFF) * b};
  }

  template <auto Kernel, class Job>
  [[gnu::noinline, gnu::flatten]] static void entry(const Job& job) {
    Kernel(job);
  }
};

#if defined(IWMF_DETAIL_AVX)

// These few instructions are in assembly, since <immintrin.h> takes longer to compile than the kernels of a set.
// `a - Vector{}` puts `a` in every lane.
struct Avx2 {
  using Vector [[gnu::vector_size(32)]] = float;
  using Bits [[gnu::vector_size(32)]] = std::uint32_t;
  using Wide [[gnu::vector_size(32)]] = std::uint64_t;
  using Narrow [[gnu::vector_size(16)]] = std::uint32_t;
  static constexpr std::size_t lanes = 8;
  static constexpr std::size_t panel_vectors = 2;

  [[gnu::target("avx2,fma")]] static void multiply_add(Vector& sum, float a, const Vector& b) {
    asm("vfmadd231ps {%2, %1, %0|%0, %1, %2}" : "+x"(sum) : "x"(a - Vector{}), "x"(b));
  }
  [[gnu::target("avx2,fma")]] static void keep_larger(Vector& a, const Vector& b) {
    asm("vmaxps {%1, %0, %0|%0, %0, %1}" : "+x"(a) : "x"(b));
  }
  [[gnu::target("avx2,fma")]] static void keep_smaller(Vector& a, const Vector& b) {
    asm("vminps {%1, %0, %0|%0, %0, %1}" : "+x"(a) : "x"(b));
  }
  [[gnu::target("avx2,fma")]] static void take_square_root(Vector& a) { asm("vsqrtps %0, %0" : "+x"(a)); }
  [[gnu::target("avx2,fma")]] static void multiply_low_words(Wide& a, std::uint32_t b) {
    asm("vpmuludq {%1, %0, %0|%0, %0, %1}" : "+x"(a) : "x"(Wide{} + b));
  }

  template <auto Kernel, class Job>
  [[gnu::target("avx2,fma"), gnu::flatten]] static void entry(const Job& job) {
    Kernel(job);
  }
};

struct Avx512 {
  using Vector [[gnu::vector_size(64)]] = float;
  using Bits [[gnu::vector_size(64)]] = std::uint32_t;
  using Wide [[gnu::vector_size(64)]] = std::uint64_t;
  using Narrow [[gnu::vector_size(32)]] = std::uint32_t;
  static constexpr std::size_t lanes = 16;
  static constexpr std::size_t panel_vectors = 4;

  [[gnu::target("avx512f")]] static void multiply_add(Vector& sum, float a, const Vector& b) {
    asm("vfmadd231ps {%2, %1, %0|%0, %1, %2}" : "+v"(sum) : "v"(a - Vector{}), "v"(b));
  }
  [[gnu::target("avx512f")]] static void keep_larger(Vector& a, const Vector& b) {
    asm("vmaxps {%1, %0, %0|%0, %0, %1}" : "+v"(a) : "v"(b));
  }
  [[gnu::target("avx512f")]] static void keep_smaller(Vector& a, const Vector& b) {
    asm("vminps {%1, %0, %0|%0, %0, %1}" : "+v"(a) : "v"(b));
  }
  [[gnu::target("avx512f")]] static void take_square_root(Vector& a) { asm("vsqrtps %0, %0" : "+v"(a)); }
  [[gnu::target("avx512f")]] static void multiply_low_words(Wide& a, std::uint32_t b) {
    asm("vpmuludq {%1, %0, %0|%0, %0, %1}" : "+v"(a) : "v"(Wide{} + b));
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

/// Returns `choose(Isa{})` for the struct of a set.
template <class Choose>
auto for_instruction_set([[maybe_unused]] InstructionSet set, const Choose& choose) {
#if defined(IWMF_DETAIL_AVX)
  if (set == InstructionSet::avx512) return choose(Avx512{});
  if (set == InstructionSet::avx2) return choose(Avx2{});
#elif defined(__aarch64__)
  if (set == InstructionSet::neon) return choose(Neon{});
#endif
  return choose(Baseline{});
}

inline InstructionSet find_fastest_set() { return available_instruction_sets().back(); }
[[gnu::noinline]] inline InstructionSet fastest_set() { return once<find_fastest_set>(); }

template <class Choose>
auto for_fastest_set(const Choose& choose) {
  return for_instruction_set(fastest_set(), choose);
}

template <class Loop>
IWMF_DETAIL_KERNEL void call(const Loop& loop) {
  loop();
}

/// Runs a short, plain loop, compiled for the fastest set.
template <class Loop>
void run_on_fastest_set(const Loop& loop) {
  for_fastest_set([&]<class Isa>(Isa) { Isa::template entry<call<Loop>>(loop); });
}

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
  // Adding 1.5 * 2^23 leaves the nearest integer in the low bits. Taking it off again in floating point would let
  // -ffast-math cancel the rounding.
  constexpr std::uint32_t rounder_bits = 0x4B400000;
  const Bits whole = reinterpret_cast<Bits>(x + 0x1.8p23F) - rounder_bits;
  const Vector f = x - __builtin_convertvector(reinterpret_cast<decltype(x < 0.0F)>(whole), Vector);
  const Vector power =
      ((((1.32647272e-3F * f + 9.67151265e-3F) * f + 5.55073374e-2F) * f + 0.240222421F) * f + 0.693146978F) * f + 1.0F;
  x = reinterpret_cast<Vector>(reinterpret_cast<Bits>(power) + (whole << 23U));
}

}  // namespace iwmf::detail::cpu
