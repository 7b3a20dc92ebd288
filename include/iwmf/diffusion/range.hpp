#pragma once
// Users' images are in [0, 1], and networks work in [-1, 1].

#include <iwmf/core/image.hpp>

namespace iwmf {

/// From [0, 1] to [-1, 1].
template <class T, std::size_t Rank>
xt::xtensor<T, Rank> to_network_range(xt::xtensor<T, Rank> images) {
  detail::change_each(images, [](T value) { return 2 * value - 1; });
  return images;
}

/// From [-1, 1] to [0, 1], clamped.
template <class T, std::size_t Rank>
xt::xtensor<T, Rank> to_image_range(xt::xtensor<T, Rank> values) {
  detail::change_each(values, [](T value) { return detail::clamped_to_unit((value + 1) / 2); });
  return values;
}

namespace detail {

/// A deviation in [0, 1] units, as the network sees it.
constexpr double to_network_noise(double sigma) { return 2 * sigma; }

}  // namespace detail
}  // namespace iwmf
