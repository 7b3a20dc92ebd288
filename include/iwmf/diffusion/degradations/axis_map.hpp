#pragma once
// Linear maps along one axis of an image.

#include <Eigen/Core>
#include <array>
#include <iwmf/core/image.hpp>
#include <iwmf/core/multiply.hpp>
#include <iwmf/core/scratch.hpp>
#include <iwmf/core/team.hpp>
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

/// A map, ready to multiply panels whose columns are runs of an image.
struct PanelProduct : AxisMap {
  std::vector<float> floats = std::vector<float>(values.begin(), values.end());

  static constexpr std::size_t widest = 64;
  static std::size_t width() {
    return cpu::for_fastest_set([]<class Isa>(Isa) { return Isa::lanes * Isa::panel_vectors; });
  }

  /// `starts` points to each row of `floats`.
  template <class T>
  void multiply(const float* const* starts, const T* panel, T* out) const {
    if constexpr (std::same_as<T, float>) {
      constexpr std::size_t slice = 128;  // of the panel, which then stays in the first cache
      for (std::size_t k = 0; k < columns; k += slice) {
        const std::size_t depth = std::min(slice, columns - k);
        const cpu::MultiplyJob job{starts, rows, k, depth, panel + k * width(), width(), out, width(), k != 0};
        cpu::for_fastest_set([&]<class Isa>(Isa) { Isa::template entry<cpu::multiply<Isa>>(job); });
      }
    } else {
      const auto runs = static_cast<Eigen::Index>(width());
      Eigen::Map<RowMatrix<T>>(out, matrix().rows(), runs).noalias() =
          matrix().template cast<T>() * Eigen::Map<const RowMatrix<T>>(panel, matrix().cols(), runs);
    }
  }
};

/// Maps the axis whose positions lie `stride` values apart. For a square map, `out` may be `in`.
template <class T>
void map_axis(const PanelProduct& map, std::size_t stride, std::span<const T> in, std::span<T> out, Team& team) {
  std::vector<const float*> starts(map.rows);
  for (std::size_t row = 0; row < map.rows; ++row) starts[row] = &map.floats[row * map.columns];
  const std::size_t width = PanelProduct::width();
  const std::size_t runs = in.size() / map.columns;
  const std::size_t task_runs = width * ceil_div(256, map.columns);  // short runs are too little work for a task
  const std::size_t member_values = (map.columns + map.rows) * width;
  const Floats storage(team.size() * member_values * sizeof(T) / sizeof(float));
  team.for_each(ceil_div(runs, task_runs), [&](std::size_t task, std::size_t member) {
    T* const panel = reinterpret_cast<T*>(storage.data()) + member * member_values;
    T* const product = panel + map.columns * width;
    for (std::size_t first = task * task_runs; first < std::min(runs, (task + 1) * task_runs); first += width) {
      const std::size_t count = std::min(width, runs - first);
      std::array<std::size_t, PanelProduct::widest> from;
      std::array<std::size_t, PanelProduct::widest> to;
      for (std::size_t j = 0, outer = first / stride, inner = first % stride; j < count; ++j) {
        from[j] = outer * map.columns * stride + inner;
        to[j] = outer * map.rows * stride + inner;
        if (++inner == stride) inner = 0, ++outer;
      }
      const bool adjacent = first % stride + count <= stride;
      for (std::size_t k = 0; k < map.columns; ++k) {
        const T* const source = in.data() + k * stride;
        T* const target = panel + k * width;
        if (adjacent) std::copy_n(source + from[0], count, target);
        std::fill(target + count, target + width, T{0});
        IWMF_DETAIL_UNROLL
        for (std::size_t j = adjacent ? count : 0; j < count; ++j) target[j] = source[from[j]];
      }
      map.multiply(starts.data(), panel, product);
      for (std::size_t k = 0; k < map.rows; ++k) {
        const T* const source = product + k * width;
        T* const target = out.data() + k * stride;
        if (adjacent) std::copy_n(source, count, target + to[0]);
        IWMF_DETAIL_UNROLL
        for (std::size_t j = adjacent ? count : 0; j < count; ++j) target[to[j]] = source[j];
      }
    }
  });
}

/// The Kronecker product of a map for each axis, of which at least one has values.
template <class T>
void map_axes(const std::array<PanelProduct, 3>& maps, const Shape& shape, std::span<const T> in, std::span<T> out,
              std::size_t threads) {
  Team team(threads);
  std::vector<T> between;
  for (std::size_t axis = 0, stride = in.size(); axis < 3; ++axis) {
    stride /= shape[axis];
    if (maps[axis].values.empty()) continue;
    const std::size_t size = maps[axis].output_length(in.size());
    std::vector<T> next(size == out.size() ? 0 : size);
    const std::span<T> target = next.empty() ? out : std::span(next);
    map_axis(maps[axis], stride, in, target, team);
    between = std::move(next);
    in = target;
  }
}

}  // namespace iwmf::detail
