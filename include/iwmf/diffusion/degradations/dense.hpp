#pragma once

#include <Eigen/SVD>
#include <iwmf/diffusion/degradation.hpp>
#include <iwmf/diffusion/degradations/axis_map.hpp>

namespace iwmf {

/// Any small H, through Eigen's SVD. The measurement is rows x 1 x 1.
class DenseDegradation {
 public:
  /// Jacobi's SVD takes the cube of this.
  static constexpr std::size_t max_side = 1024;

  /// `matrix` has a column for each value of the image, in row-major order.
  template <class E>
  DenseDegradation(const Shape& shape, const xt::xexpression<E>& matrix) : shape_(detail::checked_shape(shape)) {
    const E& source = matrix.derived_cast();
    const std::vector<std::size_t> sides(source.shape().begin(), source.shape().end());
    if (sides.size() != 2 || sides[1] != detail::element_count(shape)) {
      detail::fail(ErrorKind::bad_setting, "the matrix is ", detail::shape_text(sides), ", but an image of ",
                   detail::shape_text(shape), " needs ", detail::element_count(shape), " columns");
    }
    for (const std::size_t side : sides)
      detail::check_range("each side of a dense matrix", static_cast<double>(side), 1, max_side);
    constexpr auto order = xt::layout_type::row_major;
    h_ = {sides[0], sides[1], {source.template cbegin<order>(), source.template cend<order>()}};
    if (!std::all_of(h_.matrix().data(), h_.matrix().data() + h_.matrix().size(), detail::is_finite))
      detail::fail(ErrorKind::bad_setting, "the matrix holds a NaN or an infinity");
    decompose<std::common_type_t<double, typename E::value_type>>();
  }

  [[nodiscard]] Shape image_shape() const { return shape_; }
  [[nodiscard]] Shape measurement_shape() const { return {h_.rows, 1, 1}; }
  [[nodiscard]] double singular_value(std::size_t coordinate) const { return singular_values_[coordinate]; }

  template <class T>
  void apply(std::span<const T> in, std::span<T> out) const {
    multiply(h_, in, out);
  }
  template <class T>
  void to_spectral(std::span<const T> in, std::span<T> out) const {
    multiply(v_transposed_, in, out);
  }
  template <class T>
  void from_spectral(std::span<const T> in, std::span<T> out) const {
    multiply(v_, in, out);
  }
  template <class T>
  void measurement_to_spectral(std::span<const T> in, std::span<T> out) const {
    multiply(u_transposed_, in, out);
  }

 private:
  template <class T>
  static void multiply(const detail::AxisMap& map, std::span<const T> in, std::span<T> out) {
    for (std::size_t row = 0; row < map.rows; ++row) {
      double sum = 0;
      for (std::size_t i = 0; i < map.columns; ++i)
        sum += map.values[row * map.columns + i] * static_cast<double>(in[i]);
      out[row] = static_cast<T>(sum);
    }
  }

  /// A template, so that only a program that uses it compiles it.
  template <class Real>
  void decompose() {
    using Matrix = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic>;
    const Eigen::JacobiSVD<Matrix> svd(Matrix(h_.matrix().template cast<Real>()),
                                       Eigen::ComputeThinU | Eigen::ComputeFullV);
    v_ = detail::AxisMap::of(svd.matrixV());
    v_transposed_ = detail::AxisMap::of(svd.matrixV().transpose());
    u_transposed_ = detail::AxisMap::of(svd.matrixU().transpose());
    u_transposed_.rows = h_.columns;  // zeros past the rank
    u_transposed_.values.resize(h_.columns * h_.rows);
    singular_values_.assign(svd.singularValues().data(), svd.singularValues().data() + svd.singularValues().size());
    singular_values_.resize(h_.columns);
    const double rounding = 1e-6 * singular_values_[0];  // of a matrix given in float
    std::replace_if(
        singular_values_.begin(), singular_values_.end(), [&](double s) { return s <= rounding; }, 0.0);
  }

  Shape shape_;
  detail::AxisMap h_, v_, v_transposed_, u_transposed_;
  std::vector<double> singular_values_;
};

}  // namespace iwmf
