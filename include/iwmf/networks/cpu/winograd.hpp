#pragma once
// Winograd's F(M, 3) along one axis: M outputs of a 3-tap filter from M + 2 products.
//
// The interpolation points are 0, M / 2 pairs +p and -p, and infinity, in that order. A pair shares the even and
// odd halves of its polynomial, which nearly halves the work of a transform.

#include <algorithm>
#include <array>
#include <iwmf/core/simd.hpp>
#include <numbers>

namespace iwmf::detail::cpu {

/// A tile is transformed this many channels at a time, which keeps its first pass in the first-level cache.
constexpr std::size_t channel_run = 64;

/// Fetches `count` cache lines, `stride` floats apart: a tile has more such streams than the processor follows itself.
IWMF_DETAIL_KERNEL void prefetch_lines(const float* first, std::size_t count, std::size_t stride) {
  for (std::size_t i = 0; i < count; ++i) __builtin_prefetch(first + i * stride, 0, 2);
}

/// Where the point -1 stands, or 0 if it is not used. Doubled pixels are a multiple of 1 + z, which vanishes there,
/// so an upsampled input needs no products at that point.
constexpr std::size_t place_of_minus_one(std::size_t tile) { return tile == 2 ? 2 : tile == 6 ? 4 : 0; }

template <std::size_t M>
struct Winograd {
  static constexpr std::size_t pairs = M / 2;
  static constexpr std::size_t span = M + 2;

  /// Reciprocal points keep the rounding error low.
  static constexpr double point(std::size_t pair) {
    if (M == 2) return 1;
    if (M == 4) return pair == 0 ? std::numbers::sqrt2 / 2 : std::numbers::sqrt2;
    return pair == 0 ? 0.5 : static_cast<double>(pair);
  }

  /// From the constant up, the product of (w - p^2) over the pairs other than `without`.
  static constexpr std::array<double, pairs + 1> product(std::size_t without) {
    std::array<double, pairs + 1> terms{1};
    for (std::size_t pair = 0; pair < pairs; ++pair) {
      if (pair == without) continue;
      for (std::size_t k = pairs + 1; k-- > 0;)
        terms[k] = (k > 0 ? terms[k - 1] : 0) - point(pair) * point(pair) * terms[k];
    }
    return terms;
  }

  struct Tables {
    float products[pairs + 1][pairs + 1]{};  ///< product(i); the last leaves no pair out
    float powers[pairs][M]{};
    float filter[pairs + 1][3]{};  ///< At 0, and then at each +p.
  };

  static constexpr Tables tables = [] {
    Tables t;
    for (std::size_t i = 0; i <= pairs; ++i) {
      for (std::size_t k = 0; k <= pairs; ++k) t.products[i][k] = static_cast<float>(product(i)[k]);
    }
    t.filter[0][0] = static_cast<float>(1 / product(pairs)[0]);
    for (std::size_t i = 0; i < pairs; ++i) {
      const double p = point(i);
      double distance = 2 * p * p;  // the product of the differences from p to every other finite point
      for (std::size_t j = 0; j < pairs; ++j) distance *= j == i ? 1 : p * p - point(j) * point(j);
      double power = 1;
      for (std::size_t k = 0; k < std::max<std::size_t>(M, 3); ++k, power *= p) {
        if (k < M) t.powers[i][k] = static_cast<float>(power);
        if (k < 3) t.filter[1 + i][k] = static_cast<float>(power / distance);
      }
    }
    return t;
  }();

  template <class Vector>
  IWMF_DETAIL_KERNEL static void transform_input(const Vector (&in)[span], Vector (&out)[span]) {
    out[0] = in[M];
    out[span - 1] = in[M + 1];
    IWMF_DETAIL_UNROLL
    for (std::size_t i = 0; i < pairs; ++i) {
      out[0] += tables.products[pairs][i] * in[2 * i];
      out[span - 1] += tables.products[pairs][i] * in[2 * i + 1];
      Vector even = in[M];
      Vector odd = in[M - 1];
      IWMF_DETAIL_UNROLL
      for (std::size_t k = 1; k < pairs; ++k) {
        even += tables.products[i][k - 1] * in[2 * k];
        odd += tables.products[i][k - 1] * in[2 * k - 1];
      }
      out[1 + 2 * i] = even + tables.powers[i][1] * odd;
      out[2 + 2 * i] = even - tables.powers[i][1] * odd;
    }
  }

  template <class Vector>
  IWMF_DETAIL_KERNEL static void transform_filter(const Vector (&in)[3], Vector (&out)[span]) {
    out[0] = tables.filter[0][0] * in[0];
    out[span - 1] = in[2];
    IWMF_DETAIL_UNROLL
    for (std::size_t i = 0; i < pairs; ++i) {
      const Vector even = tables.filter[1 + i][0] * in[0] + tables.filter[1 + i][2] * in[2];
      out[1 + 2 * i] = even + tables.filter[1 + i][1] * in[1];
      out[2 + 2 * i] = even - tables.filter[1 + i][1] * in[1];
    }
  }

  template <class Vector>
  IWMF_DETAIL_KERNEL static void transform_output(const Vector (&in)[span], Vector (&out)[M]) {
    out[0] = in[0];
    out[M - 1] = in[span - 1];
    IWMF_DETAIL_UNROLL
    for (std::size_t i = 0; i < pairs; ++i) {
      const Vector halves[2] = {in[1 + 2 * i] + in[2 + 2 * i], in[1 + 2 * i] - in[2 + 2 * i]};
      IWMF_DETAIL_UNROLL
      for (std::size_t k = 0; k < M; ++k) {
        if (i == 0 && k != 0 && k != M - 1) {
          out[k] = tables.powers[i][k] * halves[k % 2];
        } else {
          out[k] += tables.powers[i][k] * halves[k % 2];
        }
      }
    }
  }
};

}  // namespace iwmf::detail::cpu
