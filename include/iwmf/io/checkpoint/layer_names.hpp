#pragma once
// The U-Net asks for layers by diffusers' names. This gives the names that other code saves them under.

#include <iwmf/io/checkpoint/stored_tensor.hpp>
#include <iwmf/networks/unet_config.hpp>

namespace iwmf::detail::checkpoint {

/// Whose code saved the network. `old_diffusers` differs in its attention layers only.
enum class Naming { diffusers, old_diffusers, ddpm, guided, score_sde };

/// Removes the text up to the first dot, and returns it.
inline std::string_view take_word(std::string_view& name) {
  const std::string_view word = name.substr(0, name.find('.'));
  name.remove_prefix(std::min(word.size() + 1, name.size()));
  return word;
}

/// "up_blocks.2.attentions.1.to_out.0" has the side up_blocks, block 2, kind attentions, item 1 and part to_out.0.
/// A layer outside the blocks has only a part.
struct LayerName {
  std::string_view side, kind, part;
  std::size_t block = 0, item = 0;

  explicit LayerName(std::string_view name) : part(name) {
    if (name.find("_block") == std::string_view::npos) return;
    side = take_word(part);
    if (side != "mid_block") block = std::stoul(std::string(take_word(part)));
    kind = take_word(part);
    item = std::stoul(std::string(take_word(part)));
  }

  [[nodiscard]] bool attention() const { return kind == "attentions"; }
  [[nodiscard]] bool resampler() const { return kind.ends_with("samplers"); }
};

inline std::string_view renamed_part(Naming naming, std::string_view part) {
  // In the order of Naming.
  static constexpr std::string_view names[][5] = {
      {"time_embedding.linear_1", "", "temb.dense.0", "time_embed.0", "all_modules.0"},
      {"time_embedding.linear_2", "", "temb.dense.1", "time_embed.2", "all_modules.1"},
      {"conv_in", "", "", "input_blocks.0.0", "all_modules.2"},
      {"conv_norm_out", "", "norm_out", "out.0", ""},
      {"conv_out", "", "", "out.2", ""},
      {"norm1", "", "", "in_layers.0", "GroupNorm_0"},
      {"conv1", "", "", "in_layers.2", "Conv_0"},
      {"time_emb_proj", "", "temb_proj", "emb_layers.1", "Dense_0"},
      {"norm2", "", "", "out_layers.0", "GroupNorm_1"},
      {"conv2", "", "", "out_layers.3", "Conv_1"},
      {"conv_shortcut", "", "nin_shortcut", "skip_connection", "Conv_2"},
      {"group_norm", "", "norm", "norm", "GroupNorm_0"},
      {"to_q", "query", "q", "qkv", "NIN_0"},
      {"to_k", "key", "k", "qkv", "NIN_1"},
      {"to_v", "value", "v", "qkv", "NIN_2"},
      {"to_out.0", "proj_attn", "proj_out", "proj_out", "NIN_3"}};
  for (const auto& row : names) {
    if (const std::string_view name = row[static_cast<int>(naming)]; row[0] == part && !name.empty()) return name;
  }
  return part;
}

/// The original DDPM code counts up blocks from the largest resolution, as it does down blocks.
inline std::string ddpm_module(const LayerName& layer, const UnetConfig& config) {
  if (layer.side == "mid_block") return join(layer.attention() ? "mid.attn_" : "mid.block_", layer.item + 1);
  const bool down = layer.side == "down_blocks";
  const std::string level = down ? join("down.", layer.block) : join("up.", config.widths.size() - 1 - layer.block);
  if (layer.resampler()) return level + (down ? ".downsample" : ".upsample");
  return join(level, layer.attention() ? ".attn." : ".block.", layer.item);
}

/// guided-diffusion has one list of steps for each side. A downsampler is a step, but an upsampler ends one.
inline std::string guided_module(const LayerName& layer, const UnetConfig& config) {
  const std::size_t inside = layer.attention() ? 1 : 0;
  if (layer.side == "mid_block") return join("middle_block.", 2 * layer.item + inside);
  const std::size_t layers = config.layers_per_block;
  const std::size_t step = layer.block * (layers + 1) + (layer.resampler() ? layers : layer.item);
  if (layer.side == "down_blocks") return join("input_blocks.", step + 1, '.', inside);
  if (!layer.resampler()) return join("output_blocks.", step, '.', inside);
  return join("output_blocks.", step, config.up_blocks[layer.block].attention ? ".2" : ".1");
}

/// Score SDE has one list of all its modules, in the order that they run. The last two are in no block.
inline std::string score_sde_module(const LayerName& layer, const UnetConfig& config) {
  const std::size_t levels = config.widths.size(), layers = config.layers_per_block;
  const auto attentions = [](const UnetBlockConfig& block) -> std::size_t { return block.attention ? 1 : 0; };
  const auto module = [](std::size_t index) { return join("all_modules.", index); };
  const std::size_t inside = layer.attention() ? 1 : 0;
  std::size_t first = 3;
  for (std::size_t block = 0; block < levels; ++block) {
    const std::size_t each = 1 + attentions(config.down_blocks[block]);
    if (layer.side == "down_blocks" && layer.block == block) {
      return module(first + each * (layer.resampler() ? layers : layer.item) + inside);
    }
    first += each * layers + (block + 1 < levels ? 1 : 0);
  }
  if (layer.side == "mid_block") return module(first + 2 * layer.item + inside);
  first += 3;
  for (std::size_t block = 0; block < levels; ++block) {
    const std::size_t count = layers + 1 + attentions(config.up_blocks[block]);
    if (layer.side == "up_blocks" && layer.block == block) {
      return module(first + (layer.resampler() ? count : layer.item + inside));
    }
    first += count + (block + 1 < levels ? 1 : 0);
  }
  return module(layer.part == "conv_out" ? first + 1 : first);
}

/// `name` is a layer, with no ".weight" after it.
inline std::string stored_layer_name(Naming naming, const UnetConfig& config, std::string_view name) {
  const LayerName layer(name);
  const std::string_view part = renamed_part(naming, layer.part);
  if (naming == Naming::score_sde && part.starts_with("conv_")) return score_sde_module(layer, config);
  if (layer.side.empty()) return std::string(part);
  if (naming == Naming::score_sde) return join(score_sde_module(layer, config), '.', part);
  if (naming == Naming::ddpm) return join(ddpm_module(layer, config), '.', part);
  if (naming == Naming::guided) {
    return join(guided_module(layer, config), '.', layer.kind == "downsamplers" && part == "conv" ? "op" : part);
  }
  return join(name.substr(0, name.size() - layer.part.size()), part);
}

/// Whether a tensor belongs to the network, and not to what training saved beside it.
inline bool is_network_tensor(std::string_view name) {
  static constexpr std::string_view modules[] = {
      "time_embedding", "time_proj",  "class_embedding", "conv_in",      "down_blocks",   "mid_block", "up_blocks",
      "conv_norm_out",  "conv_out",   "conv_skip",       "temb",         "down",          "mid",       "up",
      "norm_out",       "time_embed", "input_blocks",    "middle_block", "output_blocks", "out",       "all_modules"};
  return std::find(std::begin(modules), std::end(modules), take_word(name)) != std::end(modules);
}

}  // namespace iwmf::detail::checkpoint
