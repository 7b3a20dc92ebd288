#pragma once

#include <iwmf/diffusion/degradations/separable.hpp>

namespace iwmf {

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
