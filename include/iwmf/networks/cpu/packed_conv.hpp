#pragma once
// A convolution's weights, transformed and laid out in the order that the kernels read them.

#include <iwmf/core/image.hpp>
#include <iwmf/core/scratch.hpp>
#include <iwmf/core/team.hpp>
#include <iwmf/networks/cpu/kernels.hpp>
#include <iwmf/networks/unet_operations.hpp>

namespace iwmf::detail::cpu {

/// How a convolution keeps its weights.
enum class Storage {
  transformed,  ///< Ready to multiply. Winograd's tiles of 2, 4 and 6 make them 1.8, 4 and 7.1 times as large.
  taps,         ///< As the 3 x 3 filters, which each call transforms a piece at a time, in the cache.
  int16,        ///< Transformed, then quantised.
};

struct ConvMethod {
  std::size_t tile = 1;  ///< The side of the Winograd tile, or 1 for direct convolution.
  Storage storage = Storage::transformed;
};

/// A larger tile multiplies less, but a small image has too few tiles to pay for reading its larger weights.
inline ConvMethod choose_method(const ConvSpec& spec, bool int16) {
  const std::size_t side = spec.typical_side;
  // The timestep's layers and the narrow ones at both ends cost little, and their errors count most.
  const bool quantise = int16 && side > 1 && std::min(spec.in, spec.out) >= 32;
  const Storage ready = quantise ? Storage::int16 : Storage::transformed;
  if (spec.kernel != 3 || spec.stride != 1 || side < 4) return {1, ready};
  if (side >= 128) return {6, ready};
  const std::size_t filters = spec.in * spec.out;
  if (filters <= std::size_t{128} * 64 && side >= 8 && !quantise) return {side < 32 ? 4U : 6U, ready};
  if (filters < std::size_t{256} * 256) return {side < 8 ? 1U : side < 16 ? 2U : 4U, ready};
  const bool widest = filters > std::size_t{512} * 256;
  if (quantise) return {side < (widest ? 32 : 8) ? 2U : 4U, ready};
  // Wide layers are most of a network's memory. As taps they are nearly as fast, except at a side of about 16,
  // where the tiles are too few to pay for the transform, and enough to pay for reading its result.
  if (!widest && side >= 16 && side < 32) return {4, ready};
  if (side < 8) return {1, ready};  // the transform would cost more than it saves
  return {side < 64 ? 4U : 6U, Storage::taps};
}

/// The output channels are cut into panels, as wide as the multiplication takes them.
struct PackedConv {
  std::size_t out = 0, kernel = 0, stride = 0, padding = 0, tile = 0;
  Storage storage = Storage::transformed;
  std::size_t depth = 0;       ///< Input channels, with the padding between two concatenated tensors.
  std::size_t panel_rows = 0;  ///< The depth, or with int16 its pairs and the scales.
  std::size_t positions = 0;   ///< In a transformed tile, or the taps of a direct convolution.
  Floats weights;              ///< position x panel x row x width; as taps, panel x row x tap x width
  std::vector<float> bias;     ///< Padded to whole vectors.

  PackedConv() = default;

  [[gnu::cold]] PackedConv(const Kernels& kernels, Team& team, const ConvSpec& spec, ConvMethod method)
      : out(spec.out),
        kernel(spec.kernel),
        stride(spec.stride),
        padding(spec.padding),
        tile(method.tile),
        storage(method.storage),
        bias(spec.bias) {
    const std::size_t first = spec.in - spec.skip_channels;
    const std::size_t gap = spec.skip_channels == 0 ? 0 : round_up(first, kernels.lanes) - first;
    depth = round_up(spec.in + gap, storage == Storage::int16 ? kernels.lanes : 1);
    panel_rows = storage == Storage::int16 ? kernels.pairs_in(depth) + 1 : depth;
    positions = (tile + kernel - 1) * (tile + kernel - 1);
    bias.resize(round_up(out, kernels.lanes));
    weights = Floats(bias.size() * panel_rows * (storage == Storage::taps ? 9 : positions));

    const std::size_t taps = kernel * kernel;
    team.for_each(ceil_div(out, kernels.panel_width), [&](std::size_t index, std::size_t) {
      const std::size_t channel = index * kernels.panel_width;
      const std::size_t width = std::min(kernels.panel_width, bias.size() - channel);
      std::vector<float> filters(depth * taps * width);
      for (std::size_t k = 0; k < spec.in; ++k) {
        float* to = &filters[(k < first ? k : k + gap) * taps * width];
        for (std::size_t o = 0; o < width && channel + o < out; ++o) {
          const float* from = &spec.weight[((channel + o) * spec.in + k) * taps];
          for (std::size_t tap = 0; tap < taps; ++tap) to[tap * width + o] = from[tap];
        }
      }
      pack_panel(kernels, filters, channel, width);
    });
  }

  [[nodiscard]] bool stays_in_cache() const { return weights.size() <= 500'000; }

  /// The weights of the panel that starts at this output channel.
  [[nodiscard]] float* panel(std::size_t position, std::size_t channel) const {
    return weights.data() + (position * bias.size() + channel) * panel_rows;
  }
  [[nodiscard]] float* panel_of_taps(std::size_t channel) const { return weights.data() + channel * 9 * depth; }

 private:
  void pack_panel(const Kernels& kernels, const std::vector<float>& filters, std::size_t channel, std::size_t width) {
    if (storage == Storage::taps) {
      std::copy(filters.begin(), filters.end(), panel_of_taps(channel));
      return;
    }
    const std::size_t size = depth * width;
    const Floats exact(storage == Storage::int16 ? positions * size : 0);
    float* const to = storage == Storage::int16 ? exact.data() : panel(0, channel);
    const std::size_t position_stride = storage == Storage::int16 ? size : bias.size() * depth;
    if (tile > 1) kernels.for_tile(tile).transform_filters({filters.data(), depth, width, to, position_stride});
    for (std::size_t p = 0; p < positions; ++p) {
      for (std::size_t k = 0; tile == 1 && k < depth; ++k) {
        std::copy_n(&filters[(k * positions + p) * width], width, to + p * position_stride + k * width);
      }
      if (storage == Storage::int16) kernels.int16.quantise_panel({to + p * size, depth, width, panel(p, channel)});
    }
  }
};

}  // namespace iwmf::detail::cpu
