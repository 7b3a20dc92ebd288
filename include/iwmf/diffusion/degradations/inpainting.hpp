#pragma once

#include <cstdint>
#include <iwmf/diffusion/degradations/identity.hpp>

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

}  // namespace iwmf
