#pragma once
// Degradations that act on rows, columns and channels apart. Their SVD is the product of three small ones.

#include <Eigen/Eigenvalues>
#include <iwmf/diffusion/degradation.hpp>
#include <iwmf/diffusion/degradations/axis_map.hpp>
#include <memory>

namespace iwmf {

/// As in the code of DDRM's authors. An axis's smaller singular values would only amplify noise, and count as 0.
inline constexpr double usual_cutoff = 0.03;

namespace detail {

/// A template, so that only a program that uses one compiles the decomposition.
template <class Real = double>
class Separable {
 public:
  [[nodiscard]] Shape image_shape() const { return shape_; }
  [[nodiscard]] Shape measurement_shape() const {
    const auto& h = factors_->h;
    return {h[0].output_length(shape_[0]), h[1].output_length(shape_[1]), h[2].output_length(shape_[2])};
  }

  [[nodiscard]] double singular_value(std::size_t coordinate) const { return factors_->singular_values[coordinate]; }

  template <class T>
  void apply(std::span<const T> in, std::span<T> out) const {
    map_axes(factors_->h, shape_, in, out, 1);
  }
  template <class T>
  void to_spectral(std::span<const T> in, std::span<T> out, Threads threads = {}) const {
    map_axes(factors_->v_transposed, shape_, in, out, threads.count);
  }
  template <class T>
  void from_spectral(std::span<const T> in, std::span<T> out, Threads threads = {}) const {
    map_axes(factors_->v, shape_, in, out, threads.count);
  }
  template <class T>
  void measurement_to_spectral(std::span<const T> in, std::span<T> out) const {
    map_axes(factors_->u_transposed, measurement_shape(), in, out, 1);
  }

  /// An axis's singular values under `cutoff` count as 0, in the SVD but not in apply().
  Separable(const Shape& shape, std::array<AxisMap, 3>&& maps, double cutoff) : shape_(checked_shape(shape)) {
    check_range("cutoff", cutoff, 0, 1);
    Factors factors{.singular_values = {1}};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      factors.h[axis] = {std::move(maps[axis])};
      const std::vector<double> values = decompose(factors, axis, cutoff);
      std::vector<double> products;
      products.reserve(factors.singular_values.size() * shape[axis]);
      for (const double outer : factors.singular_values) {
        for (std::size_t i = 0; i < shape[axis]; ++i) products.push_back(outer * values[i % values.size()]);
      }
      factors.singular_values = std::move(products);
    }
    factors_ = std::make_shared<const Factors>(std::move(factors));
  }

 private:
  struct Factors {
    std::array<PanelProduct, 3> h{}, v{}, v_transposed{}, u_transposed{};
    std::vector<double> singular_values{};
  };

  /// Through the eigenvectors of H^T H, which is far quicker than Jacobi's SVD to run and than BDCSVD to compile.
  /// Squaring loses the singular values under about 1e-7 of the largest, which no measurement in float holds anyway.
  static std::vector<double> decompose(Factors& factors, std::size_t axis, double cutoff) {
    if (factors.h[axis].values.empty()) return {1};
    using Matrix = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic>;
    const Matrix h = factors.h[axis].matrix();
    const Matrix h_transposed = h.transpose();
    const Eigen::SelfAdjointEigenSolver<Matrix> solver(Matrix(h_transposed * h));
    const Matrix& v = solver.eigenvectors();
    Matrix u = h * v;
    cutoff = std::max(cutoff, 1e-6 * std::sqrt(solver.eigenvalues().maxCoeff()));
    std::vector<double> values;
    for (Eigen::Index i = 0; i < u.cols(); ++i) {
      const double length = u.col(i).norm();
      values.push_back(length > cutoff ? length : 0);
      u.col(i) *= length > cutoff ? 1 / length : 0;
    }
    factors.v[axis] = {AxisMap::of(v)};
    factors.v_transposed[axis] = {AxisMap::of(v.transpose())};
    factors.u_transposed[axis] = {AxisMap::of(u.transpose())};
    return values;
  }

  Shape shape_;
  std::shared_ptr<const Factors> factors_;
};

/// The mean of each run of this many positions.
inline AxisMap mean_map(std::size_t length) {
  return {1, length, std::vector(length, 1 / static_cast<double>(length))};
}

/// All zeros. The decomposition of a whole axis takes the cube of its length.
inline AxisMap whole_axis_map(std::size_t rows, std::size_t columns) {
  check_range("the side of an image to deblur or enlarge", static_cast<double>(columns), 1, 4096);
  return {rows, columns, std::vector<double>(rows * columns)};
}

}  // namespace detail
}  // namespace iwmf
