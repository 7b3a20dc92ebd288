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
};

template <class Isa, std::size_t Rows, std::size_t Vectors>
IWMF_DETAIL_KERNEL void multiply_rows(const MultiplyJob& job, std::size_t first, std::uintptr_t& ahead,
                                      std::size_t ahead_step) {
  using Vector = typename Isa::Vector;
  float* const out = job.out + first * job.out_stride;
  const std::size_t out_stride = job.out_stride;
  const float* rows[Rows];
  Vector sums[Rows][Vectors];
  IWMF_DETAIL_UNROLL
  for (std::size_t r = 0; r < Rows; ++r) {
    rows[r] = job.rows[first + r] + job.offset;
    IWMF_DETAIL_UNROLL
    for (std::size_t v = 0; v < Vectors; ++v) {
      Vector start{};
      if (job.accumulate) load(start, out + r * out_stride + v * Isa::lanes);
      sums[r][v] = start;
    }
  }
  const float* panel = job.panel;
  for (std::size_t k = 0, depth = job.depth; k < depth; ++k, panel += Vectors * Isa::lanes, ahead += ahead_step) {
    // NOLINTBEGIN(performance-no-int-to-ptr): the address may lie past the weights, where no pointer may
    __builtin_prefetch(reinterpret_cast<const void*>(ahead), 0, 2);
    if constexpr (Vectors * Isa::lanes > 32) __builtin_prefetch(reinterpret_cast<const void*>(ahead + 64), 0, 2);
    // NOLINTEND(performance-no-int-to-ptr)
    Vector weights[Vectors];
    IWMF_DETAIL_UNROLL
    for (std::size_t v = 0; v < Vectors; ++v) load(weights[v], panel + v * Isa::lanes);
    IWMF_DETAIL_UNROLL
    for (std::size_t r = 0; r < Rows; ++r) {
      IWMF_DETAIL_UNROLL
      for (std::size_t v = 0; v < Vectors; ++v) Isa::multiply_add(sums[r][v], rows[r][k], weights[v]);
    }
  }
  IWMF_DETAIL_UNROLL
  for (std::size_t r = 0; r < Rows; ++r) {
    IWMF_DETAIL_UNROLL
    for (std::size_t v = 0; v < Vectors; ++v) store(out + r * out_stride + v * Isa::lanes, sums[r][v]);
  }
}

template <class Isa, std::size_t Vectors = Isa::panel_vectors>
IWMF_DETAIL_KERNEL void multiply(const MultiplyJob& job) {
  if constexpr (Vectors > 1) {
    if (job.width < Vectors * Isa::lanes) return multiply<Isa, Vectors - 1>(job);
  }
  // The next panel lies after this one. Fetching it is spread over all the passes through this one.
  auto ahead = reinterpret_cast<std::uintptr_t>(job.panel + job.depth * job.width);
  const std::size_t step = job.width * sizeof(float) / ((job.row_count + 5) / 6);
  // Fewer than four rows wait for their own sums, so the last rows are shared evenly: 21 is 6 + 6 + 5 + 4.
  for (std::size_t row = 0; row < job.row_count;) {
    const std::size_t left = job.row_count - row;
    const std::size_t rows = left == 2 ? 1 : left <= 6 ? left : left <= 8 ? 4 : left <= 10 || left == 13 ? 5 : 6;
    if (rows == 6) multiply_rows<Isa, 6, Vectors>(job, row, ahead, step);
    if (rows == 5) multiply_rows<Isa, 5, Vectors>(job, row, ahead, step);
    if (rows == 4) multiply_rows<Isa, 4, Vectors>(job, row, ahead, step);
    if (rows == 3) multiply_rows<Isa, 3, Vectors>(job, row, ahead, step);
    if (rows == 1) multiply_rows<Isa, 1, Vectors>(job, row, ahead, step);
    row += rows;
  }
}

}  // namespace iwmf::detail::cpu
