#pragma once
// Linear maps along one axis of an image.

#include <Eigen/Core>
#include <array>
#include <iwmf/core/image.hpp>
#include <vector>

namespace iwmf::detail {

template <class T>
using RowMatrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// A matrix that acts on each run of `columns` positions along an axis. Without values it is the identity.
struct AxisMap {
  std::size_t rows = 1, columns = 1;
  std::vector<double> values{};  ///< Row-major.

  template <class Derived>
  static AxisMap of(const Eigen::MatrixBase<Derived>& matrix) {
    const RowMatrix<typename Derived::Scalar> ordered = matrix;
    return {static_cast<std::size_t>(ordered.rows()),
            static_cast<std::size_t>(ordered.cols()),
            {ordered.data(), ordered.data() + ordered.size()}};
  }

  [[nodiscard]] Eigen::Map<const RowMatrix<double>> matrix() const {
    return {values.data(), static_cast<Eigen::Index>(rows), static_cast<Eigen::Index>(columns)};
  }

  [[nodiscard]] std::size_t output_length(std::size_t length) const { return length / columns * rows; }
};

/// Maps the first axis and moves it to the end, so that each axis in turn is one large matrix product.
template <class T>
std::vector<T> map_and_rotate(const AxisMap& map, std::span<const T> in, std::size_t length) {
  const auto index = [](std::size_t value) { return static_cast<Eigen::Index>(value); };
  const std::size_t rest = in.size() / length;
  std::vector<T> out(rest * map.output_length(length));
  const Eigen::Map<const RowMatrix<T>> from(in.data(), index(length), index(rest));
  Eigen::Map<RowMatrix<T>> to(out.data(), index(rest), index(map.output_length(length)));
  if (map.values.empty()) {
    to = from.transpose();
    return out;
  }
  const RowMatrix<T> matrix = map.matrix().template cast<T>();
  for (Eigen::Index run = 0; run < index(length / map.columns); ++run) {
    to.middleCols(run * matrix.rows(), matrix.rows()).noalias() =
        from.middleRows(run * matrix.cols(), matrix.cols()).transpose() * matrix.transpose();
  }
  return out;
}

/// The Kronecker product of a map for each axis.
template <class T>
void map_axes(const std::array<AxisMap, 3>& maps, const Shape& shape, std::span<const T> in, std::span<T> out) {
  std::vector<T> values = map_and_rotate(maps[0], in, shape[0]);
  values = map_and_rotate<T>(maps[1], values, shape[1]);
  values = map_and_rotate<T>(maps[2], values, shape[2]);
  std::copy(values.begin(), values.end(), out.begin());
}

}  // namespace iwmf::detail
