#pragma once
// Folds each patch of pixels into one pixel's channels, as PyTorch's pixel_unshuffle does, and back.

#include <iwmf/core/image.hpp>
#include <iwmf/core/team.hpp>

namespace iwmf::detail {

/// For the row of patches that starts at row `top`, of `stride` values.
template <class Visit>
IWMF_DETAIL_KERNEL void visit_patches(std::size_t top, std::size_t stride, std::size_t side, std::size_t channels,
                                      const Visit visit) {
  for (std::size_t left = 0; left < stride; left += side * channels) {
    for (std::size_t y = 0; y < side; ++y) {
      const std::size_t line = (top + y) * stride + left, place = top * stride + (left + y) * side;
#pragma GCC unroll 3
      for (std::size_t c = 0; c < channels; ++c) {
#pragma GCC unroll 4
        for (std::size_t x = 0; x < side; ++x) visit(line + x * channels + c, place + c * side * side + x);
      }
    }
  }
}

/// Calls `visit(place in the image batch, place in the folded one)` for each value.
template <class Visit>
void for_each_folded(const std::array<std::size_t, 4>& shape, std::size_t side, std::size_t threads, Visit visit) {
  const std::size_t rows = shape[0] * shape[1], stride = shape[2] * shape[3];
  LightLoop{threads, rows * stride}.for_each(rows / side, [&](std::size_t row) {
    if (side == 4 && shape[3] == 3) return visit_patches(4 * row, stride, 4, 3, visit);  // unrolled
    visit_patches(side * row, stride, side, shape[3], visit);
  });
}

inline Batch<float> folded(const Batch<float>& images, std::size_t side, std::size_t threads = 1) {
  const auto [height, width, channels] = image_shape(images);
  auto patches = empty_batch<float>(images.shape(0), {height / side, width / side, channels * side * side});
  for_each_folded(images.shape(), side, threads,
                  [to = patches.data(), from = images.data()](std::size_t i, std::size_t j) { to[j] = from[i]; });
  return patches;
}

inline Batch<float> unfolded(const Batch<float>& patches, std::size_t side, std::size_t threads = 1) {
  const auto [height, width, channels] = image_shape(patches);
  auto images = empty_batch<float>(patches.shape(0), {height * side, width * side, channels / (side * side)});
  for_each_folded(images.shape(), side, threads,
                  [to = images.data(), from = patches.data()](std::size_t i, std::size_t j) { to[i] = from[j]; });
  return images;
}

}  // namespace iwmf::detail
