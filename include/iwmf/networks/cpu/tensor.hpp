#pragma once

#include <array>
#include <iwmf/core/context.hpp>
#include <iwmf/core/image.hpp>
#include <iwmf/core/team.hpp>
#include <iwmf/networks/cpu/kernels.hpp>
#include <vector>

namespace iwmf::detail::cpu {

/// Channels-last activations in scratch memory. Each pixel is padded with zeros to whole vectors.
struct Tensor {
  std::size_t count = 0, height = 0, width = 0, channels = 0;
  std::size_t pixel_stride = 0;
  std::shared_ptr<float> values;
  /// For each image, every channel's sum and then every channel's sum of squares. Convolutions leave them for the
  /// next normalisation, which then needs no pass of its own. Other operations leave it empty.
  std::vector<double> moments;

  [[nodiscard]] std::size_t pixels() const { return height * width; }
  [[nodiscard]] float* image(std::size_t index) const { return values.get() + index * pixels() * pixel_stride; }

  /// One channel's sum, and its sum of squares.
  [[nodiscard]] std::array<double, 2> moments_of(std::size_t index, std::size_t channel) const {
    const std::size_t at = 2 * index * pixel_stride + channel;
    if (!moments.empty()) return {moments[at], moments[at + pixel_stride]};
    std::array<double, 2> totals{};
    for (std::size_t pixel = 0; pixel < pixels(); ++pixel) {
      const double value = image(index)[pixel * pixel_stride + channel];
      totals[0] += value;
      totals[1] += value * value;
    }
    return totals;
  }
};

/// What the operations of one network call work with.
struct Workspace {
  const Kernels& kernels;
  Scratch& scratch;
  Team team;

  [[nodiscard]] Tensor tensor(std::size_t count, const Shape& shape) const {
    const auto [height, width, channels] = shape;
    const std::size_t stride = round_up(channels, kernels.lanes);
    return {count, height, width, channels, stride, scratch.borrow(count * height * width * stride), {}};
  }
};

}  // namespace iwmf::detail::cpu
