#pragma once

#include <bit>
#include <cmath>
#include <iwmf/core/random.hpp>
#include <iwmf/diffusion/degradation.hpp>
#include <iwmf/diffusion/degradations/axis_map.hpp>
#include <numeric>

namespace iwmf {

/// Compressed sensing: a random share of each channel's Walsh-Hadamard coefficients, the mean always among them.
/// The number of pixels must be a power of two. The measurement is coefficients x 1 x channels.
class WalshHadamard {
 public:
  WalshHadamard(const Shape& shape, double share, std::uint64_t seed = 0)
      : shape_(detail::checked_shape(shape)), pixels_(shape[0] * shape[1]) {
    if (!std::has_single_bit(pixels_)) {
      detail::fail(ErrorKind::bad_setting, "Walsh-Hadamard sensing needs sides that are powers of two, but got ",
                   shape[0], " x ", shape[1]);
    }
    if (!detail::within(share, 0, 1) || share == 0)
      detail::fail(ErrorKind::bad_setting, "the share must be above 0 and at most 1, but is ", share);
    kept_.resize(pixels_);
    std::iota(kept_.begin(), kept_.end(), std::size_t{0});
    const detail::RandomStream random(seed, 0, 0);
    for (std::size_t i = 1; i < pixels_; ++i) {
      std::swap(kept_[i], kept_[i + detail::uniform_below(random.words(0, i)[0], pixels_ - i)]);
    }
    kept_.resize(static_cast<std::size_t>(std::ceil(share * static_cast<double>(pixels_))));
    std::sort(kept_.begin(), kept_.end());
    is_kept_.resize(pixels_ * shape[2]);
    for (const std::size_t row : kept_) std::fill_n(&is_kept_[row * shape[2]], shape[2], 1);
    // Sylvester's matrix is the Kronecker product of small ones, each of which acts on a few bits of a pixel's index.
    std::size_t left = pixels_;
    for (; left > 64; left /= 64) factors_.push_back({sylvester_map(64)});
    factors_.push_back({sylvester_map(left)});
  }

  [[nodiscard]] Shape image_shape() const { return shape_; }
  [[nodiscard]] Shape measurement_shape() const { return {kept_.size(), 1, shape_[2]}; }

  /// The measured rows of Sylvester's matrix, in the measurement's order.
  [[nodiscard]] const std::vector<std::size_t>& rows() const { return kept_; }

  [[nodiscard]] double singular_value(std::size_t coordinate) const { return is_kept_[coordinate]; }

  template <class T>
  void apply(std::span<const T> in, std::span<T> out) const {
    std::vector<T> all(in.size());
    to_spectral<T>(in, all);
    for (std::size_t i = 0; i < kept_.size(); ++i)
      std::copy_n(&all[kept_[i] * shape_[2]], shape_[2], &out[i * shape_[2]]);
  }

  template <class T>
  void to_spectral(std::span<const T> in, std::span<T> out, detail::Threads threads = {}) const {
    detail::Team team(threads.count);
    std::size_t done = 1;
    for (const detail::PanelProduct& factor : factors_) {
      detail::map_axis<T>(factor, done * shape_[2], done == 1 ? in : out, out, team);
      done *= factor.columns;
    }
  }

  /// The transform is its own inverse.
  template <class T>
  void from_spectral(std::span<const T> in, std::span<T> out, detail::Threads threads = {}) const {
    to_spectral(in, out, threads);
  }

  template <class T>
  void measurement_to_spectral(std::span<const T> in, std::span<T> out) const {
    std::fill(out.begin(), out.end(), T{0});
    for (std::size_t i = 0; i < kept_.size(); ++i)
      std::copy_n(&in[i * shape_[2]], shape_[2], &out[kept_[i] * shape_[2]]);
  }

 private:
  static detail::AxisMap sylvester_map(std::size_t side) {
    detail::AxisMap map{side, side, std::vector(side * side, 1 / std::sqrt(static_cast<double>(side)))};
    for (std::size_t i = 0; i < map.values.size(); ++i) {
      if (std::popcount(i / side & i % side) % 2 != 0) map.values[i] *= -1;
    }
    return map;
  }

  Shape shape_;
  std::size_t pixels_;
  std::vector<std::size_t> kept_;
  std::vector<std::uint8_t> is_kept_;
  std::vector<detail::PanelProduct> factors_;
};

}  // namespace iwmf
