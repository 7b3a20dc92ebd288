#pragma once
// A convolution's weights, transformed and laid out in the order that the kernels read them.

#include <iwmf/core/image.hpp>
#include <iwmf/core/scratch.hpp>
#include <iwmf/core/team.hpp>
#include <iwmf/networks/cpu/kernels.hpp>
#include <iwmf/networks/unet_operations.hpp>

namespace iwmf::detail::cpu {

/// The side of the Winograd tile, or 1 for direct convolution. A larger tile multiplies less, but its weights are
/// larger too (1.8, 4 and 7.1 times), and a small image has too few tiles to pay for reading them.
inline std::size_t choose_tile(const ConvSpec& spec) {
  if (spec.kernel != 3 || spec.stride != 1 || spec.typical_side < 8) return 1;
  const bool wide = spec.in * spec.out > std::size_t{512} * 256;
  if (spec.typical_side < (wide ? 32 : 16)) return 2;
  return spec.typical_side < 128 ? 4 : 6;
}

struct PackedConv {
  std::size_t out = 0, kernel = 0, stride = 0, padding = 0, tile = 0;
  std::size_t depth = 0;      ///< Input channels, with the padding between two concatenated tensors.
  std::size_t positions = 0;  ///< In a transformed tile, or the taps of a direct convolution.
  Floats weights;             ///< panel x position x depth x the panel's width
  std::vector<float> bias;    ///< Padded to whole vectors.

  PackedConv() = default;

  PackedConv(const Kernels& kernels, Team& team, const ConvSpec& spec, std::size_t tile_side)
      : out(spec.out),
        kernel(spec.kernel),
        stride(spec.stride),
        padding(spec.padding),
        tile(tile_side),
        bias(spec.bias) {
    const std::size_t first = spec.in - spec.skip_channels;
    const std::size_t gap = spec.skip_channels == 0 ? 0 : round_up(first, kernels.lanes) - first;
    depth = spec.in + gap;
    positions = (tile + kernel - 1) * (tile + kernel - 1);
    bias.resize(round_up(out, kernels.lanes));
    weights = Floats(bias.size() * positions * depth);

    const std::size_t taps = kernel * kernel;
    team.for_each(ceil_div(out, kernels.panel_width), [&](std::size_t index, std::size_t) {
      const std::size_t channel = index * kernels.panel_width;
      const std::size_t width = std::min(kernels.panel_width, bias.size() - channel);
      std::vector<float> filters(taps * width);
      for (std::size_t k = 0; k < depth; ++k) {
        const bool in_gap = k >= first && k < first + gap;
        for (std::size_t o = 0; o < width && channel + o < out; ++o) {
          const std::size_t at = ((channel + o) * spec.in + (k < first ? k : k - gap)) * taps;
          for (std::size_t tap = 0; tap < taps; ++tap) filters[tap * width + o] = in_gap ? 0 : spec.weight[at + tap];
        }
        float* to = panel(channel) + k * width;
        if (tile > 1) {
          kernels.for_tile(tile).transform_filters({filters.data(), width, to, depth * width});
        } else {
          for (std::size_t tap = 0; tap < taps; ++tap)
            std::copy_n(&filters[tap * width], width, to + tap * depth * width);
        }
      }
    });
  }

  [[nodiscard]] bool stays_in_cache() const { return weights.size() <= 500'000; }

  /// The weights of the panel that starts at this output channel.
  [[nodiscard]] float* panel(std::size_t channel) const { return weights.data() + channel * positions * depth; }
};

}  // namespace iwmf::detail::cpu
