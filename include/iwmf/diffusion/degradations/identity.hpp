#pragma once

#include <iwmf/diffusion/degradation.hpp>

namespace iwmf {
namespace detail {

/// A degradation that only scales each value: U and V are the identity.
class Diagonal {
 public:
  explicit Diagonal(const Shape& shape) : shape_(checked_shape(shape)) {}

  [[nodiscard]] Shape image_shape() const { return shape_; }
  [[nodiscard]] Shape measurement_shape() const { return shape_; }

  template <class T>
  void to_spectral(std::span<const T> in, std::span<T> out) const {
    std::copy(in.begin(), in.end(), out.begin());
  }
  template <class T>
  void from_spectral(std::span<const T> in, std::span<T> out) const {
    to_spectral(in, out);
  }
  template <class T>
  void measurement_to_spectral(std::span<const T> in, std::span<T> out) const {
    to_spectral(in, out);
  }

 private:
  Shape shape_;
};

}  // namespace detail

/// H = I: denoising.
class Identity : public detail::Diagonal {
 public:
  explicit Identity(const Shape& shape) : Diagonal(shape) {}

  [[nodiscard]] static double singular_value(std::size_t /*coordinate*/) { return 1; }

  template <class T>
  void apply(std::span<const T> in, std::span<T> out) const {
    to_spectral(in, out);
  }
};

}  // namespace iwmf
