#pragma once
// The way into a convolution: gather and activate a patch of the input, then transform its tiles.

#include <algorithm>
#include <iwmf/networks/cpu/winograd.hpp>

namespace iwmf::detail::cpu {

/// Copies a rectangle of one image into a patch, with zeros outside the image.
struct GatherJob {
  const float* image;
  std::size_t channels, source_stride;  ///< Whole vectors: those to copy, and all of a pixel's.
  std::size_t height, width;            ///< After upsampling.
  bool upsample;
  const float *scale, *shift;  ///< For each channel.
  bool activate;
  std::size_t top, left;  ///< Wrapped round when negative.
  std::size_t rows, columns;
  float* patch;
  std::size_t pixel_stride, row_stride;
};

template <class Isa, bool Activate>
IWMF_DETAIL_KERNEL void gather_pixels(const GatherJob job) {
  using Vector = typename Isa::Vector;
  const unsigned halve = job.upsample ? 1 : 0;
  const std::size_t source_row = (job.width >> halve) * job.source_stride;
  for (std::size_t r = 0; r < job.rows; ++r) {
    const std::size_t y = job.top + r;
    for (std::size_t column = 0; column < job.columns; ++column) {
      const std::size_t x = job.left + column;
      float* to = job.patch + r * job.row_stride + column * job.pixel_stride;
      if (y >= job.height || x >= job.width) {
        std::fill_n(to, job.channels, 0.0F);
        continue;
      }
      const float* from = job.image + (y >> halve) * source_row + (x >> halve) * job.source_stride;
      const float* below = y + 1 < job.height ? from + source_row * (1 - halve) : from;
      for (std::size_t c = 0; c < job.channels; c += Isa::lanes) {
        __builtin_prefetch(below + c, 0, 2);
        Vector value, scale, shift;
        load(value, from + c);
        load(scale, job.scale + c);
        load(shift, job.shift + c);
        value = value * scale + shift;
        if constexpr (Activate) {
          Vector decay = value * -std::numbers::log2e_v<float>;
          raise_two_to<Isa>(decay);
          value /= 1.0F + decay;
        }
        store(to + c, value);
      }
    }
  }
}

template <class Isa>
IWMF_DETAIL_KERNEL void gather(const GatherJob& job) {
  if (job.activate) return gather_pixels<Isa, true>(job);
  gather_pixels<Isa, false>(job);
}

/// Turns a patch into one matrix for each position in the transformed tile, with a row for each tile.
struct TransformJob {
  const float* patch;
  std::size_t channels, pixel_stride, row_stride;
  std::size_t tile_rows, tile_columns;
  float* out;
  std::size_t position_stride;
};

template <class Isa, std::size_t M>
IWMF_DETAIL_KERNEL void transform_tile(const TransformJob& job, const float* corner, float* out, std::size_t vectors) {
  using Vector = typename Isa::Vector;
  constexpr std::size_t span = M + 2;
  Vector across[channel_run / Isa::lanes][span][span], line[span], result[span];
  for (std::size_t y = 0; y < span; ++y, corner += job.row_stride) {
    for (std::size_t v = 0; v < vectors; ++v) {
      IWMF_DETAIL_UNROLL
      for (std::size_t x = 0; x < span; ++x) load(line[x], corner + x * job.pixel_stride + v * Isa::lanes);
      Winograd<M>::transform_input(line, result);
      if (v * Isa::lanes % 16 == 0)
        prefetch_lines(out + y * span * job.position_stride + v * Isa::lanes, span, job.position_stride);
      IWMF_DETAIL_UNROLL
      for (std::size_t x = 0; x < span; ++x) across[v][x][y] = result[x];
    }
  }
  for (std::size_t x = 0; x < span; ++x, out += span * job.position_stride) {
    for (std::size_t v = 0; v < vectors; ++v) {
      Winograd<M>::transform_input(across[v][x], result);
      IWMF_DETAIL_UNROLL
      for (std::size_t y = 0; y < span; ++y) store(out + y * job.position_stride + v * Isa::lanes, result[y]);
    }
  }
}

template <class Isa, std::size_t M>
IWMF_DETAIL_KERNEL void transform_patch(const TransformJob& shared) {
  const TransformJob job = shared;  // a copy cannot alias the stores
  float* out = job.out;
  for (std::size_t row = 0; row < job.tile_rows; ++row) {
    for (std::size_t column = 0; column < job.tile_columns; ++column, out += job.pixel_stride) {
      const float* corner = job.patch + M * (row * job.row_stride + column * job.pixel_stride);
      for (std::size_t c = 0; c < job.channels; c += channel_run) {
        transform_tile<Isa, M>(job, corner + c, out + c, std::min(channel_run, job.channels - c) / Isa::lanes);
      }
    }
  }
}

/// Transforms the 3 x 3 filters from some input channels to a panel of output channels.
struct FilterJob {
  const float* taps;  ///< depth x 9 x width
  std::size_t depth, width;
  float* out;  ///< position x depth x width
  std::size_t position_stride;
};

template <class Isa, std::size_t M>
IWMF_DETAIL_KERNEL void transform_filters(const FilterJob& shared) {
  using Vector = typename Isa::Vector;
  constexpr std::size_t span = M + 2;
  const FilterJob job = shared;
  for (std::size_t k = 0; k < job.depth; ++k) {
    for (std::size_t c = 0; c < job.width; c += Isa::lanes) {
      Vector across[span][3], line[3], result[span];
      IWMF_DETAIL_UNROLL
      for (std::size_t y = 0; y < 3; ++y) {
        IWMF_DETAIL_UNROLL
        for (std::size_t x = 0; x < 3; ++x) load(line[x], job.taps + (9 * k + 3 * y + x) * job.width + c);
        Winograd<M>::transform_filter(line, result);
        IWMF_DETAIL_UNROLL
        for (std::size_t x = 0; x < span; ++x) across[x][y] = result[x];
      }
      float* out = job.out + k * job.width + c;
      for (std::size_t x = 0; x < span; ++x) {
        Winograd<M>::transform_filter(across[x], result);
        IWMF_DETAIL_UNROLL
        for (std::size_t y = 0; y < span; ++y, out += job.position_stride) store(out, result[y]);
      }
    }
  }
}

}  // namespace iwmf::detail::cpu
