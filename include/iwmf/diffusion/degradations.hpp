#pragma once
// DDRM's operators. iwmf.hpp leaves them out, since Eigen's decompositions are slow to parse.

#include <cstdint>
#include <iwmf/core/resize.hpp>
#include <iwmf/diffusion/degradation.hpp>
#include <iwmf/diffusion/degradations/separable.hpp>
#include <iwmf/diffusion/degradations/walsh_hadamard.hpp>
#include <numeric>

namespace iwmf {

/// Keeps the values where the mask is 1. The measurement has the image's shape; its other values are ignored.
class Inpainting : public detail::Diagonal {
 public:
  /// The mask is height x width, or has one channel or the image's.
  template <class E>
  Inpainting(const Shape& shape, const xt::xexpression<E>& mask) : Diagonal(shape) {
    const E& values = mask.derived_cast();
    const std::vector<std::size_t> given(values.shape().begin(), values.shape().end());
    const bool for_pixels =
        given == std::vector{shape[0], shape[1]} || given == std::vector<std::size_t>{shape[0], shape[1], 1};
    if (!for_pixels && given != std::vector{shape[0], shape[1], shape[2]}) {
      detail::fail(ErrorKind::bad_setting, "the mask is ", detail::shape_text(given), ", but the image is ",
                   detail::shape_text(shape));
    }
    constexpr auto order = xt::layout_type::row_major;
    std::for_each(values.template cbegin<order>(), values.template cend<order>(), [&](auto element) {
      const auto value = static_cast<double>(element);
      if (value != 0 && value != 1) {
        const std::size_t pixel = kept_.size() / shape[2];
        detail::fail(ErrorKind::bad_setting, "the mask must be binary, 0 or 1, but is ", value, " at row ",
                     pixel / shape[1], ", column ", pixel % shape[1]);
      }
      kept_.insert(kept_.end(), for_pixels ? shape[2] : 1, static_cast<std::uint8_t>(value));
    });
  }

  [[nodiscard]] double singular_value(std::size_t coordinate) const { return kept_[coordinate]; }

  template <class T>
  void apply(std::span<const T> in, std::span<T> out) const {
    for (std::size_t i = 0; i < in.size(); ++i) out[i] = kept_[i] != 0 ? in[i] : 0;
  }

 private:
  std::vector<std::uint8_t> kept_;
};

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

/// A separable blur with zeros outside the image. A kernel's first weight meets the pixel above or to the left.
template <class Real = double>
auto blur(const Shape& shape, const std::vector<double>& vertical, const std::vector<double>& horizontal,
          double cutoff = usual_cutoff) {
  return detail::Separable<Real>(
      shape, {detail::blur_map(shape[0], vertical), detail::blur_map(shape[1], horizontal), {}}, cutoff);
}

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

/// Any small H, as a map along the one axis of the flattened image. The measurement is rows x 1 x 1.
class DenseDegradation : public detail::Separable<> {
 public:
  /// The decomposition takes the cube of this.
  static constexpr std::size_t max_side = 1024;

  /// `matrix` has a column for each value of the image, in row-major order.
  template <class E>
  DenseDegradation(const Shape& shape, const xt::xexpression<E>& matrix)
      : Separable({detail::element_count(shape), 1, 1}, {checked_map(shape, matrix.derived_cast()), {}, {}}, 0),
        shape_(shape) {}

  [[nodiscard]] Shape image_shape() const { return shape_; }

 private:
  template <class E>
  static detail::AxisMap checked_map(const Shape& shape, const E& matrix) {
    const std::vector<std::size_t> sides(matrix.shape().begin(), matrix.shape().end());
    if (sides.size() != 2 || sides[1] != detail::element_count(detail::checked_shape(shape))) {
      detail::fail(ErrorKind::bad_setting, "the matrix is ", detail::shape_text(sides), ", but an image of ",
                   detail::shape_text(shape), " needs ", detail::element_count(shape), " columns");
    }
    for (const std::size_t side : sides)
      detail::check_range("each side of a dense matrix", static_cast<double>(side), 1, max_side);
    constexpr auto order = xt::layout_type::row_major;
    detail::AxisMap map{sides[0], sides[1], {matrix.template cbegin<order>(), matrix.template cend<order>()}};
    if (!std::all_of(map.values.begin(), map.values.end(), detail::is_finite))
      detail::fail(ErrorKind::bad_setting, "the matrix holds a NaN or an infinity");
    return map;
  }

  Shape shape_;
};

}  // namespace iwmf
