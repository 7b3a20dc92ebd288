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
IWMF_DETAIL_KERNEL void transform_tile(const TransformJob& job, const float* corner, float* out) {
  using Vector = typename Isa::Vector;
  constexpr std::size_t span = M + 2;
  Vector across[span][span], line[span], result[span];
  for (std::size_t y = 0; y < span; ++y, corner += job.row_stride) {
    IWMF_DETAIL_UNROLL
    for (std::size_t x = 0; x < span; ++x) load(line[x], corner + x * job.pixel_stride);
    Winograd<M>::transform_input(line, result);
    IWMF_DETAIL_UNROLL
    for (std::size_t x = 0; x < span; ++x) across[x][y] = result[x];
  }
  for (std::size_t x = 0; x < span; ++x) {
    Winograd<M>::transform_input(across[x], result);
    IWMF_DETAIL_UNROLL
    for (std::size_t y = 0; y < span; ++y, out += job.position_stride) store(out, result[y]);
  }
}

template <class Isa, std::size_t M>
IWMF_DETAIL_KERNEL void transform_patch(const TransformJob& shared) {
  const TransformJob job = shared;  // a copy cannot alias the stores
  float* out = job.out;
  for (std::size_t row = 0; row < job.tile_rows; ++row) {
    for (std::size_t column = 0; column < job.tile_columns; ++column, out += job.pixel_stride) {
      const float* corner = job.patch + M * (row * job.row_stride + column * job.pixel_stride);
      for (std::size_t c = 0; c < job.channels; c += Isa::lanes) transform_tile<Isa, M>(job, corner + c, out + c);
    }
  }
}

/// Transforms the 3 x 3 filters from one input channel to a panel of output channels.
struct FilterJob {
  const float* taps;  ///< 9 x width
  std::size_t width;
  float* out;
  std::size_t position_stride;
};

template <class Isa, std::size_t M>
IWMF_DETAIL_KERNEL void transform_filters(const FilterJob& job) {
  using Vector = typename Isa::Vector;
  for (std::size_t c = 0; c < job.width; c += Isa::lanes) {
    float* out = job.out + c;
    for (const auto& across : Winograd<M>::tables.filter) {
      Vector rows[3]{};
      for (std::size_t tap = 0; tap < 9; ++tap) {
        Vector weight;
        load(weight, job.taps + tap * job.width + c);
        Isa::multiply_add(rows[tap / 3], across[tap % 3], weight);
      }
      for (const auto& down : Winograd<M>::tables.filter) {
        Vector sum{};
        for (std::size_t y = 0; y < 3; ++y) Isa::multiply_add(sum, down[y], rows[y]);
        store(out, sum);
        out += job.position_stride;
      }
    }
  }
}

}  // namespace iwmf::detail::cpu
