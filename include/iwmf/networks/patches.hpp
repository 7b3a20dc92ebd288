#pragma once
// Folding each patch of pixels into one pixel's channels, as PyTorch's pixel_unshuffle does, and back.

#include <iwmf/core/image.hpp>

namespace iwmf::detail {

/// Calls `visit(place in the image batch, place in the folded one)` for each value.
template <class Visit>
void for_each_folded(const std::array<std::size_t, 4>& shape, std::size_t side, const Visit& visit) {
  const auto [count, height, width, channels] = shape;
  const std::size_t area = side * side;
  std::size_t place = 0;
  for (std::size_t row = 0; row < count * height; ++row) {
    std::size_t patch = row / side * width * channels * side + row % side * side;
    for (std::size_t left = 0; left < width; left += side, patch += channels * area) {
      for (std::size_t x = 0; x < side; ++x) {
        for (std::size_t c = 0; c < channels; ++c) visit(place++, patch + c * area + x);
      }
    }
  }
}

/// The sides are multiples of `side`.
inline Batch<float> folded(const Batch<float>& images, std::size_t side) {
  const auto [height, width, channels] = image_shape(images);
  auto patches = empty_batch<float>(images.shape(0), {height / side, width / side, channels * side * side});
  for_each_folded(images.shape(), side,
                  [to = patches.data(), from = images.data()](std::size_t i, std::size_t j) { to[j] = from[i]; });
  return patches;
}

inline Batch<float> unfolded(const Batch<float>& patches, std::size_t side) {
  const auto [height, width, channels] = image_shape(patches);
  auto images = empty_batch<float>(patches.shape(0), {height * side, width * side, channels / (side * side)});
  for_each_folded(images.shape(), side,
                  [to = images.data(), from = patches.data()](std::size_t i, std::size_t j) { to[i] = from[j]; });
  return images;
}

}  // namespace iwmf::detail
