#pragma once

#include <iwmf/diffusion/degradations/separable.hpp>
#include <numeric>

namespace iwmf {

inline std::vector<double> uniform_kernel(std::size_t length) {
  detail::check_range("the kernel's length", static_cast<double>(length), 1, 8191);
  std::vector kernel(length, 1 / static_cast<double>(length));
  return kernel;
}

/// Reaches three deviations to each side, and sums to 1.
inline std::vector<double> gaussian_kernel(double deviation) {
  detail::check_range("the blur's deviation", deviation, 0.01, 1000);
  std::vector<double> kernel;
  const int radius = static_cast<int>(std::ceil(3 * deviation));
  for (int i = -radius; i <= radius; ++i) kernel.push_back(std::exp(-i * i / (2 * deviation * deviation)));
  const double sum = std::accumulate(kernel.begin(), kernel.end(), 0.0);
  for (double& weight : kernel) weight /= sum;
  return kernel;
}

namespace detail {

inline AxisMap blur_map(std::size_t length, const std::vector<double>& kernel) {
  if (kernel.size() % 2 == 0)
    fail(ErrorKind::bad_setting, "a blur kernel needs an odd length to have a centre, but has ", kernel.size());
  for (const double weight : kernel) check_range("each weight of a blur kernel", weight, -1e6, 1e6);
  AxisMap map = whole_axis_map(length, length);
  for (std::size_t row = 0; row < length; ++row) {
    for (std::size_t tap = 0; tap < kernel.size(); ++tap) {
      const std::size_t column = row + tap - kernel.size() / 2;  // wraps round past the left border
      if (column < length) map.values[row * length + column] = kernel[tap];
    }
  }
  return map;
}

}  // namespace detail

/// A separable blur with zeros outside the image. A kernel's first weight meets the pixel above or to the left.
template <class Real = double>
auto blur(const Shape& shape, const std::vector<double>& vertical, const std::vector<double>& horizontal,
          double cutoff = usual_cutoff) {
  return detail::Separable<Real>(
      shape, {detail::blur_map(shape[0], vertical), detail::blur_map(shape[1], horizontal), {}}, cutoff);
}

}  // namespace iwmf
