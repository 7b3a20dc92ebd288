#pragma once
// A linear degradation H = U S V^T, known through its matrix-free SVD.

#include <iwmf/core/image.hpp>
#include <vector>

namespace iwmf {

/// Each span holds one image or measurement, row-major. Spectral coordinates are as many as the image's values,
/// in any fixed order; those past the rank have a singular value of 0.
template <class D, class T = float>
concept Degradation = requires(const D& h, std::span<const T> in, std::span<T> out, std::size_t coordinate) {
  { h.image_shape() } -> std::convertible_to<Shape>;
  { h.measurement_shape() } -> std::convertible_to<Shape>;
  { h.singular_value(coordinate) } -> std::convertible_to<double>;
  h.apply(in, out);                    // H x
  h.to_spectral(in, out);              // V^T x
  h.from_spectral(in, out);            // V x
  h.measurement_to_spectral(in, out);  // U^T y; coordinates whose singular value is 0 may hold anything finite
};

namespace detail {

/// The library's own operators take this after the spans of to_spectral and from_spectral. 0 is all the CPUs.
struct Threads {
  std::size_t count = 1;
};

template <class D, class T>
void to_spectral(const D& h, std::span<const T> in, std::span<T> out, Threads threads) {
  if constexpr (requires { h.to_spectral(in, out, threads); }) {
    h.to_spectral(in, out, threads);
  } else {
    h.to_spectral(in, out);
  }
}

template <class D, class T>
void from_spectral(const D& h, std::span<const T> in, std::span<T> out, Threads threads) {
  if constexpr (requires { h.from_spectral(in, out, threads); }) {
    h.from_spectral(in, out, threads);
  } else {
    h.from_spectral(in, out);
  }
}

inline Shape checked_shape(const Shape& shape) {
  if (element_count(shape) == 0) fail("the image is empty: ", shape_text(shape));
  return shape;
}

template <class T>
void check_operand(const char* what, const Batch<T>& batch, const Shape& expected) {
  if (image_shape(batch) != expected) {
    fail("the ", what, " is ", shape_text(image_shape(batch)), ", but the degradation's is ", shape_text(expected));
  }
  if (!all_finite(batch)) fail("the ", what, " holds a NaN or an infinity");
}

/// The pseudo-inverse of S, times U^T y.
template <class D, class T>
void spectral_estimate(const D& h, std::span<const T> measurement, std::span<T> out) {
  h.measurement_to_spectral(measurement, out);
  for (std::size_t i = 0; i < out.size(); ++i) {
    const double s = h.singular_value(i);
    out[i] = s > 0 ? out[i] / static_cast<T>(s) : 0;
  }
}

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

/// H x for one image, with no noise.
template <class E, Degradation<typename E::value_type> D>
Image<typename E::value_type> degrade(const D& h, const xt::xexpression<E>& image) {
  using T = typename E::value_type;
  const auto x = detail::to_batch<T, 3>(image.derived_cast());
  detail::check_operand("image", x, h.image_shape());
  auto y = Image<T>::from_shape(Shape(h.measurement_shape()));
  h.apply(detail::image_values(x, 0), std::span(y.data(), y.size()));
  return y;
}

/// The smallest image that fits one measurement best, unclamped: the baseline that a restoration should beat.
template <class E, Degradation<typename E::value_type> D>
Image<typename E::value_type> pseudo_inverse(const D& h, const xt::xexpression<E>& measurement) {
  using T = typename E::value_type;
  const auto y = detail::to_batch<T, 3>(measurement.derived_cast());
  detail::check_operand("measurement", y, h.measurement_shape());
  auto x = Image<T>::from_shape(Shape(h.image_shape()));
  std::vector<T> spectral(x.size());
  detail::spectral_estimate<D, T>(h, detail::image_values(y, 0), spectral);
  h.from_spectral(std::span<const T>(spectral), std::span(x.data(), x.size()));
  return x;
}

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
