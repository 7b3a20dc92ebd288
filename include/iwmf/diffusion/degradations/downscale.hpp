#pragma once
// Super-resolution and colourisation: the degradations that leave fewer values.

#include <iwmf/core/resize.hpp>
#include <iwmf/diffusion/degradations/separable.hpp>

namespace iwmf {
namespace detail {

/// Keys' cubic with a = -0.5, antialiased, as in Pillow.
inline AxisMap bicubic_map(std::size_t length, std::size_t factor) {
  const auto cubic = [](double d) {
    return d < 1 ? (1.5 * d - 2.5) * d * d + 1 : d < 2 ? ((-0.5 * d + 2.5) * d - 4) * d + 2 : 0;
  };
  AxisMap map = whole_axis_map(length / factor, length);
  for (std::size_t row = 0; const auto& [first, weights] : resampling_taps<double>(length, map.rows, {2, cubic})) {
    std::copy(weights.begin(), weights.end(), &map.values[row++ * length + first]);
  }
  return map;
}

inline void check_factor(const Shape& shape, std::size_t factor) {
  checked_shape(shape);
  check_range("the factor", static_cast<double>(factor), 1, static_cast<double>(std::min(shape[0], shape[1])));
}

}  // namespace detail

/// The mean of each `factor` x `factor` pixels.
template <class Real = double>
auto block_downscale(const Shape& shape, std::size_t factor) {
  detail::check_factor(shape, factor);
  if (shape[0] % factor != 0 || shape[1] % factor != 0) {
    detail::fail(ErrorKind::bad_setting, "a factor of ", factor, " does not divide an image of ", shape[0], " x ",
                 shape[1]);
  }
  return detail::Separable<Real>(shape, {detail::mean_map(factor), detail::mean_map(factor), {}}, 0);
}

/// Bicubic shrinking to the sides divided by `factor`, rounded down.
template <class Real = double>
auto bicubic_downscale(const Shape& shape, std::size_t factor, double cutoff = usual_cutoff) {
  detail::check_factor(shape, factor);
  return detail::Separable<Real>(
      shape, {detail::bicubic_map(shape[0], factor), detail::bicubic_map(shape[1], factor), {}}, cutoff);
}

/// The mean of the channels.
template <class Real = double>
auto greyscale(const Shape& shape) {
  return detail::Separable<Real>(shape, {detail::AxisMap{}, {}, detail::mean_map(detail::checked_shape(shape)[2])}, 0);
}

}  // namespace iwmf
