#pragma once
// The matrix product behind every convolution, attention and separable degradation.

#include <iwmf/core/simd.hpp>

namespace iwmf::detail::cpu {

/// out (+)= rows x panel. Each sum runs over k in order, so its bits do not depend on the rows around it.
struct MultiplyJob {
  const float* const* rows;  ///< Each holds `depth` values from `offset` on.
  std::size_t row_count, offset, depth;
  const float* panel;  ///< depth x width
  std::size_t width;   ///< Whole vectors, Isa::panel_vectors at most.
  float* out;
  std::size_t out_stride;
  bool accumulate;
  // Fetched into the cache while the product runs:
  const float* next_panel = nullptr;  ///< By default, what lies after this one.
  const float* wanted = nullptr;      ///< Anything else that is needed soon, of this many values:
  std::size_t wanted_size = 0;
};

/// Addresses are numbers here, since they may run past their buffers, where no pointer may.
struct Prefetcher {
  std::uintptr_t panel, other;
  std::size_t panel_step, other_lines;

  IWMF_DETAIL_KERNEL static void fetch(std::uintptr_t address) {
    __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);  // NOLINT(performance-no-int-to-ptr)
  }
};

/// How a product's sums are kept. int16_kernels.hpp has the other way.
template <class Isa>
struct FloatSums {
  using Sum = typename Isa::Vector;
  static constexpr bool unrolled = Isa::lanes == 8;  ///< On AVX2 that gains 2%.

  IWMF_DETAIL_KERNEL static void start(Sum& sum, const float* out, bool accumulate) {
    if (accumulate) load(sum, out);
  }
  IWMF_DETAIL_KERNEL static void add(Sum& sum, const float* value, const Sum& weights) {
    Isa::multiply_add(sum, *value, weights);
  }
  IWMF_DETAIL_KERNEL static void end(const Sum& sum, const float*, const float*, float* out, bool) { store(out, sum); }
};

/// One row of the panel, which then moves on.
template <class Isa, class Sums, std::size_t Rows, std::size_t Vectors>
IWMF_DETAIL_KERNEL void add_products(typename Sums::Sum (&sums)[Rows][Vectors], const float* (&rows)[Rows],
                                     std::size_t k, const float*& panel, Prefetcher& ahead) {
  Prefetcher::fetch(ahead.panel);
  if constexpr (Vectors * Isa::lanes > 32) Prefetcher::fetch(ahead.panel + 64);
  typename Sums::Sum weights[Vectors];
  IWMF_DETAIL_UNROLL
  for (std::size_t v = 0; v < Vectors; ++v) load(weights[v], panel + v * Isa::lanes);
  IWMF_DETAIL_UNROLL
  for (std::size_t r = 0; r < Rows; ++r) {
    IWMF_DETAIL_UNROLL
    for (std::size_t v = 0; v < Vectors; ++v) Sums::add(sums[r][v], rows[r] + k, weights[v]);
  }
  panel += Vectors * Isa::lanes;
  ahead.panel += ahead.panel_step;
}

template <class Isa, class Sums, std::size_t Rows, std::size_t Vectors>
IWMF_DETAIL_KERNEL void multiply_rows(const MultiplyJob& job, std::size_t first, Prefetcher& ahead) {
  using Sum = typename Sums::Sum;
  float* const out = job.out + first * job.out_stride;
  const std::size_t out_stride = job.out_stride;
  const std::size_t depth = job.depth;
  const bool accumulate = job.accumulate;
  for (std::size_t line = 0; line < ahead.other_lines; ++line, ahead.other += 64) Prefetcher::fetch(ahead.other);
  const float* rows[Rows];
  Sum sums[Rows][Vectors];
  IWMF_DETAIL_UNROLL
  for (std::size_t r = 0; r < Rows; ++r) {
    rows[r] = job.rows[first + r] + job.offset;
    IWMF_DETAIL_UNROLL
    for (std::size_t v = 0; v < Vectors; ++v) {
      if (v * Isa::lanes % 16 == 0) __builtin_prefetch(out + r * out_stride + v * Isa::lanes);
      Sum start{};
      Sums::start(start, out + r * out_stride + v * Isa::lanes, accumulate);
      sums[r][v] = start;
    }
  }
  const float* panel = job.panel;
  if constexpr (Sums::unrolled) {  // NOLINT(bugprone-branch-clone): the pragma differs
#pragma GCC unroll 2
    for (std::size_t k = 0; k < depth; ++k) add_products<Isa, Sums>(sums, rows, k, panel, ahead);
  } else {
    for (std::size_t k = 0; k < depth; ++k) add_products<Isa, Sums>(sums, rows, k, panel, ahead);
  }
  IWMF_DETAIL_UNROLL
  for (std::size_t r = 0; r < Rows; ++r) {
    IWMF_DETAIL_UNROLL
    for (std::size_t v = 0; v < Vectors; ++v) {
      Sums::end(sums[r][v], rows[r] + depth, panel + v * Isa::lanes, out + r * out_stride + v * Isa::lanes, accumulate);
    }
  }
}

template <class Isa, class Sums = FloatSums<Isa>, std::size_t Vectors = Isa::panel_vectors>
IWMF_DETAIL_KERNEL void multiply(const MultiplyJob& job) {
  if constexpr (Vectors > 1) {
    if (job.width < Vectors * Isa::lanes) return multiply<Isa, Sums, Vectors - 1>(job);
  }
  // The fetching is spread over all the passes through this panel.
  const auto passes = static_cast<unsigned>((job.row_count + 5) / 6);
  const float* next = job.next_panel != nullptr ? job.next_panel : job.panel + job.depth * job.width;
  Prefetcher ahead{reinterpret_cast<std::uintptr_t>(next), reinterpret_cast<std::uintptr_t>(job.wanted),
                   static_cast<unsigned>(job.width * sizeof(float)) / passes,
                   (static_cast<unsigned>((job.wanted_size + 15) / 16) + passes - 1) / passes};
  // Fewer than four rows wait for their own sums, so the last rows are shared evenly: 21 is 6 + 6 + 5 + 4.
  // The baseline and narrow panels do too little of the work to be worth compiling every count.
  constexpr bool every_count = Vectors * Isa::lanes > 8 && Vectors + 1 >= Isa::panel_vectors;
  for (std::size_t row = 0; row < job.row_count;) {
    const std::size_t left = job.row_count - row;
    std::size_t rows = left >= 6 ? 6 : 1;
    if constexpr (every_count) {
      rows = left == 2 ? 1 : left <= 6 ? left : left <= 8 ? 4 : left <= 10 || left == 13 ? 5 : 6;
      if (rows == 5) multiply_rows<Isa, Sums, 5, Vectors>(job, row, ahead);
      if (rows == 4) multiply_rows<Isa, Sums, 4, Vectors>(job, row, ahead);
      if (rows == 3) multiply_rows<Isa, Sums, 3, Vectors>(job, row, ahead);
    }
    if (rows == 6) multiply_rows<Isa, Sums, 6, Vectors>(job, row, ahead);
    if (rows == 1) multiply_rows<Isa, Sums, 1, Vectors>(job, row, ahead);
    row += rows;
  }
}

}  // namespace iwmf::detail::cpu
