#pragma once
// Folding each patch of pixels into one pixel's channels, as PyTorch's pixel_unshuffle does, and back.

#include <iwmf/core/image.hpp>
#include <iwmf/core/team.hpp>
#include <vector>

namespace iwmf::detail {

/// Calls `visit(place in the image batch, place in the folded one)` for each value.
template <class Visit>
void for_each_folded(const std::array<std::size_t, 4>& shape, std::size_t side, std::size_t threads, Visit visit) {
  const std::size_t rows = shape[0] * shape[1], width = shape[2], channels = shape[3];
  std::vector<std::size_t> offsets;  // from a patch's corner, in the order of its folded channels
  for (std::size_t c = 0; c < channels; ++c) {
    for (std::size_t pixel = 0; pixel < side * side; ++pixel)
      offsets.push_back((pixel / side * width + pixel % side) * channels + c);
  }
  LightLoop{threads, rows * width * channels}.for_each(rows / side, [&, visit](std::size_t patch_row) {
    const std::size_t top = patch_row * side;
    std::size_t place = top * width * channels;
    for (std::size_t left = 0; left < width; left += side) {
      const std::size_t corner = (top * width + left) * channels;
      for (const std::size_t offset : offsets) visit(corner + offset, place++);
    }
  });
}

/// The sides are multiples of `side`.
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
