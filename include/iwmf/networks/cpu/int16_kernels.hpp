#pragma once
// Products in 16-bit integers, of which x86 multiplies twice as many at a time as floats.
//
// Every row and column is scaled to one length, a little under 2^15. So no value overflows 16 bits and, by
// Cauchy-Schwarz, no sum overflows 32, whatever the image. A row's scale is its own, so batches change no bit.

#include <cmath>
#include <iwmf/networks/cpu/kernels.hpp>

namespace iwmf::detail::cpu {

/// sum += a.low * b.low + a.high * b.high, in each lane.
template <class Isa>
struct Pairs : Isa {
  using Sum = decltype(typename Isa::Vector{} < 0.0F);

  static void multiply_add_pairs(Sum& sum, std::int32_t a, const Sum& b) {
    const auto low = reinterpret_cast<Sum>(reinterpret_cast<typename Isa::Bits>(b) << 16U) >> 16;
    sum += low * std::int32_t{static_cast<std::int16_t>(a)} + (b >> 16) * (a >> 16);
  }
};

#if defined(IWMF_DETAIL_AVX)

template <>
struct Pairs<Avx2> : Avx2 {
  using Sum [[gnu::vector_size(32)]] = std::int32_t;

  [[gnu::target("avx2,fma")]] static void multiply_add_pairs(Sum& sum, std::int32_t a, const Sum& b) {
    Sum product;
    asm("vpmaddwd {%3, %2, %1|%1, %2, %3}\n\tvpaddd {%1, %0, %0|%0, %0, %1}"
        : "+x"(sum), "=&x"(product)
        : "x"(Sum{} + a), "x"(b));
  }
};

/// With AVX-512BW. int16_kernels_for() checks for that, and for VNNI.
template <>
struct Pairs<Avx512> : Avx512 {
  using Sum [[gnu::vector_size(64)]] = std::int32_t;

  [[gnu::target("avx512f")]] static void multiply_add_pairs(Sum& sum, std::int32_t a, const Sum& b) {
    Sum product;
    asm("vpmaddwd {%3, %2, %1|%1, %2, %3}\n\tvpaddd {%1, %0, %0|%0, %0, %1}"
        : "+v"(sum), "=&v"(product)
        : "v"(Sum{} + a), "v"(b));
  }
};

struct VnniPairs : Pairs<Avx512> {
  [[gnu::target("avx512f")]] static void multiply_add_pairs(Sum& sum, std::int32_t a, const Sum& b) {
    asm("vpdpwssd {%2, %1, %0|%0, %1, %2}" : "+v"(sum) : "v"(Sum{} + a), "v"(b));
  }
};

#endif

template <class Isa, class Multiplier>
struct Int16Sums {
  using Vector = typename Isa::Vector;
  using Sum = typename Multiplier::Sum;
  static constexpr bool unrolled = false;  ///< No register is left for it.

  IWMF_DETAIL_KERNEL static void start(Sum&, const float*, bool) {}

  IWMF_DETAIL_KERNEL static void add(Sum& sum, const float* value, const Sum& weights) {
    std::int32_t pair = 0;
    load(pair, value);
    Multiplier::multiply_add_pairs(sum, pair, weights);
  }

  IWMF_DETAIL_KERNEL static void end(const Sum& sum, const float* row_scale, const float* column_scales, float* out,
                                     bool accumulate) {
    Vector scales, total{};
    load(scales, column_scales);
    if (accumulate) load(total, out);
    Isa::multiply_add(total, *row_scale, __builtin_convertvector(sum, Vector) * scales);
    store(out, total);
  }
};

constexpr float int16_length = 32'500;  // leaves room for rounding
constexpr float least_square = 1e-30F;  // keeps a row of zeros from dividing by 0

template <class Isa, class Factor>
IWMF_DETAIL_KERNEL void store_pair(float* to, const float* low, const float* high, const Factor& factor) {
  using Bits = typename Isa::Bits;
  typename Isa::Vector first, second{};
  load(first, low);
  if (high != nullptr) load(second, high);
  // Adding 1.5 * 2^23 leaves the nearest integer in the low bits.
  store(to, (reinterpret_cast<Bits>(first * factor + 0x1.8p23F) & 0xFFFFU) |
                reinterpret_cast<Bits>(second * factor + 0x1.8p23F) << 16U);
}

template <class Isa>
IWMF_DETAIL_KERNEL void quantise_rows(const QuantiseRowsJob& shared) {
  const QuantiseRowsJob job = shared;  // a copy cannot alias the stores
  constexpr std::size_t lanes = Isa::lanes;
  const std::size_t whole = job.depth / (2 * lanes) * lanes;
  const std::size_t pairs = job.depth - whole;
  // All the scales come first, so that one row's long chain of sums overlaps the next row's.
  for (std::size_t r = 0; r < job.row_count; ++r) {
    const float* row = job.rows[r] + job.offset;
    typename Isa::Vector even{}, odd{}, value;
    for (std::size_t k = 0; k < whole; k += lanes) {
      load(value, row + 2 * k);
      even += value * value;
      load(value, row + 2 * k + lanes);
      odd += value * value;
    }
    if (pairs > whole) {
      load(value, row + 2 * whole);
      even += value * value;
    }
    Baseline::Vector quarters[lanes / 4], total{least_square};
    even += odd;
    std::memcpy(quarters, &even, sizeof even);
    for (const auto& quarter : quarters) total += quarter;
    job.out[r * job.out_stride + pairs] = std::sqrt((total[0] + total[2]) + (total[1] + total[3])) * (1 / int16_length);
  }
  for (std::size_t r = 0; r < job.row_count; ++r) {
    const float* row = job.rows[r] + job.offset;
    float* out = job.out + r * job.out_stride;
    const float factor = 1 / out[pairs];
    for (std::size_t k = 0; k < whole; k += lanes) store_pair<Isa>(out + k, row + 2 * k, row + 2 * k + lanes, factor);
    if (pairs > whole) store_pair<Isa>(out + whole, row + 2 * whole, nullptr, factor);
  }
}

template <class Isa>
IWMF_DETAIL_KERNEL void quantise_panel(const QuantisePanelJob& job) {
  constexpr std::size_t lanes = Isa::lanes;
  const std::size_t pairs = job.depth - job.depth / (2 * lanes) * lanes;
  for (std::size_t c = 0; c < job.width; c += lanes) {
    auto scales = typename Isa::Vector{} + least_square;
    for (std::size_t k = 0; k < job.depth; ++k) {
      typename Isa::Vector value;
      load(value, job.panel + k * job.width + c);
      scales += value * value;
    }
    Isa::take_square_root(scales);
    scales /= int16_length;
    store(job.out + pairs * job.width + c, scales);
    const auto factors = 1.0F / scales;
    for (std::size_t pair = 0; pair < pairs; ++pair) {
      const std::size_t k = pair + pair / lanes * lanes;
      const float* low = job.panel + k * job.width + c;
      store_pair<Isa>(job.out + pair * job.width + c, low, k + lanes < job.depth ? low + lanes * job.width : nullptr,
                      factors);
    }
  }
}

template <class Isa, class Multiplier = Pairs<Isa>>
inline constexpr Kernels int16_kernels_of = [] {
  Kernels kernels = kernels_of<Isa>;
  kernels.int16 = {Isa::template entry<quantise_rows<Isa>, QuantiseRowsJob>,
                   Isa::template entry<quantise_panel<Isa>, QuantisePanelJob>,
                   Isa::template entry<multiply<Isa, Int16Sums<Isa, Multiplier>>, MultiplyJob>};
  return kernels;
}();

inline const Kernels& int16_kernels_for(InstructionSet set) {
  check_available(set);
#if defined(IWMF_DETAIL_AVX)
  if (set == InstructionSet::avx512 && __builtin_cpu_supports("avx512vnni")) return int16_kernels_of<Avx512, VnniPairs>;
  if (set == InstructionSet::avx512 && !__builtin_cpu_supports("avx512bw")) set = InstructionSet::avx2;
#endif
  return *for_instruction_set(set, []<class Isa>(Isa) { return &int16_kernels_of<Isa>; });
}

}  // namespace iwmf::detail::cpu
