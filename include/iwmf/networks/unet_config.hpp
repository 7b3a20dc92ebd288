#pragma once
// Everything about a U-Net except its weights.

#include <functional>
#include <iwmf/diffusion/score_network.hpp>
#include <string>
#include <vector>

namespace iwmf::detail {

/// One side of one resolution: a down block or an up block in diffusers' terms.
struct UnetBlockConfig {
  bool attention = false;
  bool resnet_resampling = false;  ///< A residual block changes the size, not a lone convolution.
};

/// The architecture of diffusers' UNet2DModel, and how it was trained.
struct UnetConfig {
  std::optional<Size> sample_size{};  ///< The size that it was trained at, if there was just one.
  std::size_t in_channels = 3;
  std::size_t out_channels = 3;  ///< Twice in_channels when the variance is learned.
  std::vector<std::size_t> widths{};
  std::vector<UnetBlockConfig> down_blocks{};  ///< From the largest resolution to the smallest.
  std::vector<UnetBlockConfig> up_blocks{};    ///< From the smallest to the largest.
  std::size_t layers_per_block = 2;
  bool mid_block = true;
  bool mid_attention = true;
  double mid_scale = 1;  ///< Divides the outputs of the middle block's layers.
  std::size_t groups = 32;
  std::size_t mid_attention_groups = 32;  ///< 0 for no normalisation there.
  double norm_epsilon = 1e-5;
  std::size_t head_width = 8;  ///< 0 for a single head.
  bool scale_shift = false;    ///< The timestep scales and shifts the second normalisation, and is not added before it.
  std::size_t downsample_padding = 1;  ///< With 0, zeros go on the right and bottom only.
  bool centre_input = false;           ///< 2x - 1 on the way in.
  std::size_t embedding_width = 0;     ///< 0 for four times the first width.
  bool cosines_first = true;
  double frequency_shift = 0;

  Schedule schedule{};
  PredictionType prediction = PredictionType::noise;
  Variance variance = Variance::fixed_small;
  bool clip = false;
  std::size_t batch_pixels = NetworkInfo{}.batch_pixels;

  // What guided-diffusion's networks have beyond diffusers'.
  std::size_t time_features = 0;        ///< The sines and cosines of a timestep; 0 for the first width.
  std::size_t heads = 0, up_heads = 0;  ///< Fixed counts, before the way up and on it; 0 to go by head_width.

  /// Over 1, patches of this side are folded into channels, and a convolution adds the input to the output.
  std::size_t patch = 1;
  /// Under this sigma the predicted noise shrinks with it, since it would else be mostly the network's own error.
  double full_noise = 0;

  /// Score SDE's DDPM++: its time runs from 0 to 999 without steps, every block's output is divided by sqrt(2), a group
  /// has at least four channels, a resampler's shortcut is a convolution, and the way up attends once a level.
  bool score_sde = false;

  /// Both sides of an input are multiples of this.
  [[nodiscard]] std::size_t stride() const { return patch << (widths.size() - 1); }
};

/// That of `iwmf-train diffusion` with a patch of 1, and else the built-in network's.
inline UnetConfig small_unet_config(const std::vector<std::size_t>& widths, std::size_t patch) {
  const std::vector<UnetBlockConfig> blocks(widths.size());
  const bool folds = patch > 1;
  return {.widths = widths,
          .down_blocks = blocks,
          .up_blocks = blocks,
          .layers_per_block = 1,
          .mid_block = !folds,
          .mid_attention = false,
          .groups = 8,
          .embedding_width = folds && !widths.empty() ? 2 * widths[0] : 0,
          .prediction = folds ? PredictionType::clean : PredictionType::noise,
          .clip = true,
          // Folded, one face is too little work to share among threads. Six cost half as much each; more gain nothing.
          .batch_pixels = folds ? 80'000 : NetworkInfo{}.batch_pixels,
          .patch = patch,
          .full_noise = folds ? 0.08 : 0};
}

inline std::size_t count_time_features(const UnetConfig& config) {
  return config.time_features != 0 ? config.time_features : config.widths[0];
}

/// Of the attention layer of this name and width.
[[gnu::cold]] inline std::size_t count_heads(const UnetConfig& config, const std::string& name, std::size_t width) {
  if (const std::size_t heads = name.starts_with("up_blocks") ? config.up_heads : config.heads; heads != 0) {
    if (width % heads != 0) fail("the count of attention heads, ", heads, ", does not divide the width ", width);
    return heads;
  }
  if (config.head_width == 0) return 1;
  if (width % config.head_width != 0) {
    fail("attention_head_dim, ", config.head_width, ", does not divide the width ", width);
  }
  return width / config.head_width;
}

/// Gives the tensor of this name (diffusers' current ones) and shape as row-major floats, or throws an Error.
/// A network asks once for each tensor, from one thread, and keeps none: the raw weights are never all in memory.
/// Linear layers and attention projections have two axes; convolutions have four.
using WeightReader = std::function<std::vector<float>(const std::string& name, const std::vector<std::size_t>& shape)>;

/// Refuses what no weights could make work.
[[gnu::cold]] inline void check_config(const UnetConfig& config) {
  const auto check = [](const char* name, std::size_t value, double low, double high) {
    check_range(name, static_cast<double>(value), low, high);
  };
  const std::size_t levels = config.widths.size();
  check("the length of block_out_channels", levels, 1, 10);
  if (config.down_blocks.size() != levels || config.up_blocks.size() != levels) {
    fail("down_block_types and up_block_types must be as long as block_out_channels, ", levels);
  }
  check("in_channels", config.in_channels, 1, 1024);
  if (config.out_channels != config.in_channels && config.out_channels != 2 * config.in_channels) {
    fail("out_channels is ", config.out_channels, ", but a score network has as many as in_channels (",
         config.in_channels, "), or twice as many with a learned variance");
  }
  check("layers_per_block", config.layers_per_block, 1, 32);
  check("norm_num_groups", config.groups, 1, 16384);
  check("downsample_padding", config.downsample_padding, 0, 1);
  check("time_embedding_dim", config.embedding_width, 0, 65536);
  check_range("norm_eps", config.norm_epsilon, 1e-20, 1);
  check_range("mid_block_scale_factor", config.mid_scale, 1e-3, 1e3);
  for (const std::size_t width : config.widths) {
    check("each of block_out_channels", width, 2, 16384);
    if (!config.score_sde && width % config.groups != 0) {
      fail("norm_num_groups, ", config.groups, ", does not divide the width ", width);
    }
  }
  check("the width of the timestep's features", count_time_features(config), 2, 16384);
  const std::size_t frequencies = count_time_features(config) / 2;
  check_range("freq_shift", config.frequency_shift, 0, static_cast<double>(frequencies) - 0.5);
  if (const std::size_t stride = config.stride(); config.sample_size) {
    for (const std::size_t length : {config.sample_size->height, config.sample_size->width}) {
      check("sample_size", length, 1, 8192);
      if (length % stride != 0) fail("sample_size, ", length, ", is not a multiple of the network's stride, ", stride);
    }
  }
}

}  // namespace iwmf::detail
