#pragma once
// The architecture of a bare state dict: from its names and shapes, and the rest from the code that saved it.

#include <iwmf/io/checkpoint/options.hpp>
#include <iwmf/io/checkpoint/weights.hpp>

namespace iwmf::detail::checkpoint {

/// How many of LIST.0, LIST.1... there are.
inline std::size_t count_modules(const Weights& weights, const std::string& list) {
  std::size_t count = 0;
  while (weights.has(join(list, '.', count))) ++count;
  return count;
}

struct Depth {
  std::size_t levels, layers;
};

inline Depth count_depth(const Weights& weights) {
  if (weights.naming() == Naming::ddpm) return {count_modules(weights, "down"), count_modules(weights, "down.0.block")};
  if (weights.naming() != Naming::guided) {
    return {count_modules(weights, "down_blocks"), count_modules(weights, "down_blocks.0.resnets")};
  }
  // The first level of the way up ends at the first step that has an upsampler.
  const std::size_t steps = count_modules(weights, "output_blocks");
  const auto upsamples = [&](std::size_t step) {
    const std::string name = join("output_blocks.", step);
    return weights.has(name + ".2") || weights.has(name + ".1.conv") || weights.has(name + ".1.in_layers");
  };
  std::size_t layers = 0;
  while (layers + 1 < steps && !upsamples(layers)) ++layers;
  return {steps / (layers + 1), layers};
}

inline UnetConfig read_shapes(const Weights& weights) {
  UnetConfig config;
  const auto stored = [&](const std::string& layer) { return stored_layer_name(weights.naming(), config, layer); };
  const auto has = [&](const auto&... parts) { return weights.has(stored(join(parts...))); };
  const auto extent = [&](const std::string& layer, std::size_t axis) {
    return weights.extent(stored(layer) + ".weight", axis);
  };

  config.in_channels = extent("conv_in", 1);
  config.out_channels = extent("conv_out", 0);
  config.embedding_width = extent("time_embedding.linear_1", 0);
  config.time_features = extent("time_embedding.linear_1", 1);
  const Depth depth = count_depth(weights);
  if (depth.levels == 0 || depth.layers == 0) fail("the network's residual blocks are missing");
  config.layers_per_block = depth.layers;
  config.widths.resize(depth.levels);
  config.down_blocks = config.up_blocks = std::vector<UnetBlockConfig>(depth.levels);
  for (std::size_t i = 0; i < depth.levels; ++i) {
    config.widths[i] = extent(join("down_blocks.", i, ".resnets.0.conv1"), 0);
    config.down_blocks[i].attention = has("down_blocks.", i, ".attentions.0.to_q");
    config.down_blocks[i].resnet_resampling = has("down_blocks.", i, ".downsamplers.0.conv1");
    config.up_blocks[i].attention = has("up_blocks.", i, ".attentions.0.to_q");
    config.up_blocks[i].resnet_resampling = has("up_blocks.", i, ".upsamplers.0.conv1");
  }
  config.mid_block = has("mid_block.resnets.0.conv1");
  config.mid_attention = has("mid_block.attentions.0.to_q");
  if (!has("mid_block.attentions.0.group_norm")) config.mid_attention_groups = 0;
  config.scale_shift = extent("down_blocks.0.resnets.0.time_emb_proj", 0) == 2 * config.widths[0];
  return config;
}

/// The variance-preserving SDE, with beta from 0.1 to 20, at the times 0.001 to 1.
inline Schedule score_sde_schedule() {
  const auto log_signal = [](double t) { return -0.1 * t - 9.95 * t * t; };
  std::vector<double> betas(1000);
  for (int step = 0; step < 1000; ++step)
    betas[static_cast<std::size_t>(step)] = -std::expm1(log_signal((step + 1) / 1e3) - log_signal(step / 1e3));
  return Schedule(betas);
}

/// Score SDE's DDPM++, from its one list of modules.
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

/// The published networks are known by their widths, and run at the size that they were trained at.
inline void recognise(UnetConfig& config, const std::vector<std::size_t>& widths, std::size_t side, Variance variance) {
  if (config.widths != widths) return;
  config.sample_size = Size{side, side};
  config.variance = variance;
}

inline void assume_ddpm(UnetConfig& config) {
  config.head_width = 0;
  config.norm_epsilon = 1e-6;
  config.downsample_padding = 0;
  config.cosines_first = false;
  config.frequency_shift = 1;
  recognise(config, {128, 128, 256, 256, 512, 512}, 256, Variance::fixed_small);  // CelebA-HQ and LSUN
  recognise(config, {128, 256, 256, 256, 512}, 64, Variance::fixed_large);        // CelebA
  recognise(config, {128, 256, 256, 256}, 32, Variance::fixed_large);             // CIFAR-10
}

/// Whether every shape is that of a published network of guided-diffusion's code. All have heads of 64 channels.
inline bool is_published_guided(const UnetConfig& config) {
  struct Design {
    std::vector<std::size_t> widths;
    std::size_t time_features, layers, first_attention, last_attention;
  };
  const Design designs[] = {{{256, 256, 512, 512, 1024, 1024}, 256, 2, 3, 5},       // ImageNet and LSUN
                            {{128, 256, 256, 512, 512, 1024, 1024}, 256, 2, 4, 6},  // ImageNet at 512
                            {{128, 128, 256, 256, 512, 512}, 128, 1, 4, 4}};        // ffhq_10m.pt of DPS
  const auto matches = [&](const Design& design) {
    for (std::size_t level = 0; level < config.widths.size(); ++level) {
      const bool attention = level >= design.first_attention && level <= design.last_attention;
      if (config.down_blocks[level].attention != attention) return false;
    }
    return config.widths == design.widths && config.time_features == design.time_features &&
           config.layers_per_block == design.layers;
  };
  return config.scale_shift && config.down_blocks[0].resnet_resampling && config.in_channels == 3 &&
         config.out_channels == 6 && std::any_of(std::begin(designs), std::end(designs), matches);
}

inline void assume_guided(UnetConfig& config, const LoadOptions& options) {
  if (!options.head_width && !options.heads && !is_published_guided(config)) {
    fail(
        "this guided-diffusion network is not a published one, and its file cannot tell its attention heads; give "
        "the option head_width if it was trained with num_head_channels, or else the option heads (num_heads, which "
        "is 4 by default)");
  }
  config.head_width = 64;
  recognise(config, {256, 256, 512, 512, 1024, 1024}, 256, Variance::fixed_small);
  recognise(config, {128, 256, 256, 512, 512, 1024, 1024}, 512, Variance::fixed_small);
}

inline UnetConfig infer_config(const Weights& weights, const LoadOptions& options) {
  const bool score_sde = weights.naming() == Naming::score_sde;
  UnetConfig config = score_sde ? read_score_sde_shapes(weights) : read_shapes(weights);
  config.clip = !score_sde;  // as each code base samples
  if (score_sde) {
    recognise(config, {128, 256, 256, 256}, 32, Variance::fixed_large);  // CIFAR-10
  } else if (weights.naming() == Naming::ddpm) {
    assume_ddpm(config);
  } else if (weights.naming() == Naming::guided) {
    assume_guided(config, options);
  } else if (!options.groups || !(options.head_width || options.heads)) {
    // Google's DDPM networks and diffusers' training example have the same shapes and other settings.
    fail(
        "these diffusers weights have no config.json beside them, and shapes cannot tell all of it; give "
        "the option config, or the option groups and the option head_width if the rest is diffusers' default");
  }
  return config;
}

}  // namespace iwmf::detail::checkpoint
