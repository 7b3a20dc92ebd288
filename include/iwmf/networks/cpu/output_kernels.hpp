#pragma once
// The way out of a convolution: transform back, add bias and residual, and sum for the next normalisation.

#include <algorithm>
#include <iwmf/networks/cpu/winograd.hpp>

namespace iwmf::detail::cpu {

/// One block of pixels, and one slab of channels. Every pointer is at the first of both.
struct FinishJob {
  const float* products;  ///< position x tile x width
  std::size_t width, position_stride;
  std::size_t rows, columns;  ///< In pixels. The last tiles may stick out.
  const float* bias;
  const float* residual;  ///< Null, or laid out like `out`.
  float scale;
  float* out;
  std::size_t pixel_stride, row_stride;
  float *sums, *squares;
};

/// What one vector of channels needs while its pixels are written.
template <class Vector>
struct Emitter {
  Vector bias{}, sum{}, square{};

  IWMF_DETAIL_KERNEL void emit(const FinishJob& job, std::size_t at, const Vector& product) {
    Vector value = product + bias;
    if (job.residual != nullptr) {
      Vector residual;
      load(residual, job.residual + at);
      value += residual;
    }
    value *= job.scale;
    store(job.out + at, value);
    sum += value;
    square += value * value;
  }

  /// Short sums, added up in stages, keep float accurate enough.
  IWMF_DETAIL_KERNEL void add_to_totals(const FinishJob& job, std::size_t channel) const {
    Vector total;
    load(total, job.sums + channel);
    store(job.sums + channel, total + sum);
    load(total, job.squares + channel);
    store(job.squares + channel, total + square);
  }
};

template <class Isa>
IWMF_DETAIL_KERNEL void finish_pixels(const FinishJob& shared) {
  const FinishJob job = shared;  // a copy cannot alias the stores
  constexpr std::size_t run = 8;
  for (std::size_t y = 0; y < job.rows; ++y) {
    for (std::size_t first = 0; first < job.columns; first += run) {
      for (std::size_t c = 0; c < job.width; c += Isa::lanes) {
        Emitter<typename Isa::Vector> emitter;
        load(emitter.bias, job.bias + c);
        for (std::size_t x = first; x < std::min(first + run, job.columns); ++x) {
          typename Isa::Vector product;
          load(product, job.products + (y * job.columns + x) * job.width + c);
          emitter.emit(job, y * job.row_stride + x * job.pixel_stride + c, product);
        }
        emitter.add_to_totals(job, c);
      }
    }
  }
}

/// The channels are the inner loops, so that memory is touched in a few long runs and not in many short ones.
template <class Isa, std::size_t M>
IWMF_DETAIL_KERNEL void finish_tile(const FinishJob& job, const float* products, std::size_t top, std::size_t left,
                                    std::size_t first) {
  using Vector = typename Isa::Vector;
  constexpr std::size_t span = M + 2;
  const std::size_t vectors = std::min(channel_run, job.width - first) / Isa::lanes;
  const std::size_t rows = std::min(M, job.rows - top);
  const std::size_t columns = std::min(M, job.columns - left);
  const std::size_t corner = top * job.row_stride + left * job.pixel_stride + first;
  const bool other_residual = job.residual != nullptr && job.residual != job.out;
  Vector down[channel_run / Isa::lanes][M][span], line[span], result[M];
  for (std::size_t x = 0; x < span; ++x, products += span * job.position_stride) {
    for (std::size_t v = 0; v < vectors; ++v) {
      if (v * Isa::lanes % 16 == 0) {
        const std::size_t row = corner + x * job.row_stride + v * Isa::lanes;
        if (x < rows) prefetch_lines(job.out + row, columns, job.pixel_stride);
        if (x < rows && other_residual) prefetch_lines(job.residual + row, columns, job.pixel_stride);
        // The next run of channels, or the next tile.
        prefetch_lines(products + (vectors + v) * Isa::lanes, span, job.position_stride);
      }
      IWMF_DETAIL_UNROLL
      for (std::size_t y = 0; y < span; ++y) load(line[y], products + y * job.position_stride + v * Isa::lanes);
      Winograd<M>::transform_output(line, result);
      IWMF_DETAIL_UNROLL
      for (std::size_t y = 0; y < M; ++y) down[v][y][x] = result[y];
    }
  }
  for (std::size_t y = 0; y < rows; ++y) {
    for (std::size_t v = 0; v < vectors; ++v) {
      const std::size_t channel = first + v * Isa::lanes;
      const std::size_t at = corner + y * job.row_stride + v * Isa::lanes;
      Emitter<Vector> emitter;
      load(emitter.bias, job.bias + channel);
      Winograd<M>::transform_output(down[v][y], result);
      IWMF_DETAIL_UNROLL
      for (std::size_t x = 0; x < M; ++x) {
        if (x < columns) emitter.emit(job, at + x * job.pixel_stride, result[x]);
      }
      emitter.add_to_totals(job, channel);
    }
  }
}

template <class Isa, std::size_t M>
IWMF_DETAIL_KERNEL void finish_tiles(const FinishJob& shared) {
  const FinishJob job = shared;
  const float* products = job.products;
  for (std::size_t top = 0; top < job.rows; top += M) {
    for (std::size_t left = 0; left < job.columns; left += M, products += job.width) {
      for (std::size_t c = 0; c < job.width; c += channel_run) finish_tile<Isa, M>(job, products + c, top, left, c);
    }
  }
}

}  // namespace iwmf::detail::cpu
