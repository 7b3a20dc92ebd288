#pragma once
// The architecture of Score SDE's DDPM++, from its one list of modules.

#include <iwmf/io/checkpoint/weights.hpp>

namespace iwmf::detail::checkpoint {

/// The variance-preserving SDE, with beta from 0.1 to 20, at the times 0.001 to 1.
inline Schedule score_sde_schedule() {
  const auto log_signal = [](double t) { return -0.1 * t - 9.95 * t * t; };
  std::vector<double> betas(1000);
  for (int step = 0; step < 1000; ++step)
    betas[static_cast<std::size_t>(step)] = -std::expm1(log_signal((step + 1) / 1e3) - log_signal(step / 1e3));
  return Schedule(betas);
}

inline UnetConfig read_score_sde_shapes(const Weights& weights) {
  const auto has = [&](std::size_t module, const char* part) {
    return weights.has(join("all_modules.", module, part));
  };
  const auto extent = [&](std::size_t module, const char* part, std::size_t axis) {
    return weights.extent(join("all_modules.", module, part, ".weight"), axis);
  };
  UnetConfig config{.in_channels = extent(2, "", 1),
                    .out_channels = extent(2, "", 1),
                    .layers_per_block = 0,
                    .norm_epsilon = 1e-6,
                    .head_width = 0,
                    .embedding_width = extent(0, "", 0),
                    .cosines_first = false,
                    .frequency_shift = 1,
                    .schedule = score_sde_schedule(),
                    .time_features = extent(0, "", 1),
                    .score_sde = true};

  // The way up starts at the first block that takes more channels than the one before gave.
  std::vector<std::size_t> blocks;
  for (std::size_t module = 3, width = extent(2, "", 0); has(module, ".GroupNorm_0"); ++module) {
    if (!has(module, ".Conv_0")) continue;  // attention
    if (extent(module, ".Conv_0", 1) != width) break;
    width = extent(module, ".Conv_0", 0);
    blocks.push_back(module);
  }
  if (blocks.size() < 3 || !has(blocks.back() + 1, ".Conv_2")) {
    fail("this is another kind of model, which is not supported: a Score SDE network that is not DDPM++");
  }
  blocks.resize(blocks.size() - 2);  // the middle
  bool new_level = true;
  for (const std::size_t module : blocks) {
    const std::size_t width = extent(module, ".Conv_0", 0);
    if (new_level) {
      config.widths.push_back(width);
      config.down_blocks.push_back({.attention = has(module + 1, ".NIN_3"), .resnet_resampling = true});
    }
    // Only a resampler has a shortcut that keeps the width.
    new_level = has(module, ".Conv_2") && extent(module, ".Conv_0", 1) == width;
    if (!new_level && config.widths.size() == 1) ++config.layers_per_block;
  }
  config.up_blocks.assign(config.down_blocks.rbegin(), config.down_blocks.rend());
  return config;
}

}  // namespace iwmf::detail::checkpoint
