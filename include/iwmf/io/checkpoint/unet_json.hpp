#pragma once
// The config.json of diffusers' UNet2DModel. An absent field has diffusers' default.
// Also that of our own PatchUnet.

#include <iwmf/io/checkpoint/json.hpp>
#include <iwmf/networks/unet_config.hpp>

namespace iwmf::detail::checkpoint {

inline void check_model_class(Fields& fields) {
  // transformers names the kind of model in other fields.
  for (const char* name : {"_class_name", "architectures", "model_type"}) {
    const Json kind = fields.get(name);
    if (kind == "UNet2DModel") return;
    if (!kind.is_null())
      fail("this is another kind of model: ", name, " is ", excerpt(kind.dump()), ", not UNet2DModel");
  }
}

inline std::optional<Size> read_sample_size(Fields& fields) {
  const Json size = fields.get("sample_size");
  if (size.is_null()) return std::nullopt;
  if (size.is_array() && size.size() != 2) refuse_value("sample_size", size, "a number, a height and a width, or null");
  return Size{to_count("sample_size", size.front()), to_count("sample_size", size.back())};
}

/// diffusers gives downsample_type and upsample_type to the blocks with attention only.
inline std::vector<UnetBlockConfig> read_blocks(Fields& fields, const std::string& side, const Json& absent,
                                                std::initializer_list<const char*> types) {
  const bool resnet_with_attention = fields.choice(side + "sample_type", {"conv", "resnet"}) == "resnet";
  const std::string name = side + "_block_types";
  const std::string each = "one of " + name;
  std::vector<UnetBlockConfig> blocks;
  for (const Json& item : fields.list(name, absent)) {
    const bool old_spelling = item.is_string() && item.get<std::string>().starts_with("UNetRes");
    const std::string type = to_choice(each, old_spelling ? Json(item.get<std::string>().substr(7)) : item, types);
    const bool attention = type.starts_with("Attn");
    blocks.push_back({attention, attention ? resnet_with_attention : type.starts_with("Resnet")});
  }
  return blocks;
}

inline UnetConfig read_patch_unet(Fields& fields) {
  if (const std::size_t version = fields.count("version"); version != 1) {
    fail("the PatchUnet has version ", version, ", but this release reads version 1");
  }
  const std::vector<std::size_t> widths = fields.counts("widths", Json::array());
  const std::size_t patch = fields.count("patch");
  check_range("patch", static_cast<double>(patch), 2, 16);
  fields.refuse_the_rest();
  UnetConfig config = small_unet_config(widths, patch);
  check_config(config);
  return config;
}

inline UnetConfig parse_unet_config(const Json& json) {
  Fields fields(json);
  if (fields.get("_class_name") == "PatchUnet") return read_patch_unet(fields);
  check_model_class(fields);
  fields.choice("time_embedding_type", {"positional"});
  fields.choice("act_fn", {"silu", "swish"});
  fields.require("class_embed_type", nullptr);
  fields.require("num_class_embeds", nullptr);
  fields.pass_over({"dropout", "num_train_timesteps"});  // for training, and for a learned time embedding
  fields.pass_over({"decay", "inv_gamma", "min_decay", "optimization_step", "power", "update_after_step",
                    "use_ema_warmup"});  // EMAModel.save_pretrained adds how the average was kept

  UnetConfig config;
  config.sample_size = read_sample_size(fields);
  config.in_channels = fields.count("in_channels", 3);
  config.out_channels = fields.count("out_channels", 3);
  config.widths = fields.counts("block_out_channels", {224, 448, 672, 896});
  config.down_blocks =
      read_blocks(fields, "down", {"DownBlock2D", "AttnDownBlock2D", "AttnDownBlock2D", "AttnDownBlock2D"},
                  {"DownBlock2D", "AttnDownBlock2D", "ResnetDownsampleBlock2D"});
  config.up_blocks = read_blocks(fields, "up", {"AttnUpBlock2D", "AttnUpBlock2D", "AttnUpBlock2D", "UpBlock2D"},
                                 {"UpBlock2D", "AttnUpBlock2D", "ResnetUpsampleBlock2D"});
  config.layers_per_block = fields.count("layers_per_block", 2);
  config.mid_block = !fields.get("mid_block_type", "UNetMidBlock2D").is_null();
  if (config.mid_block) fields.choice("mid_block_type", {"UNetMidBlock2D"});
  config.mid_attention = fields.flag("add_attention", true);
  config.mid_scale = fields.number("mid_block_scale_factor", 1);
  config.scale_shift = fields.choice("resnet_time_scale_shift", {"default", "scale_shift"}) == "scale_shift";
  config.groups = fields.count("norm_num_groups", 32);
  config.mid_attention_groups =
      fields.count_or_null("attn_norm_num_groups").value_or(config.scale_shift ? 0 : config.groups);
  config.norm_epsilon = fields.number("norm_eps", 1e-5);
  config.head_width = fields.count_or_null("attention_head_dim", 8).value_or(0);
  config.downsample_padding = fields.count("downsample_padding", 1);
  config.centre_input = fields.flag("center_input_sample", false);
  config.embedding_width = fields.count_or_null("time_embedding_dim").value_or(0);
  config.cosines_first = fields.flag("flip_sin_to_cos", true);
  config.frequency_shift = fields.number("freq_shift", 0);
  config.clip = true;  // DDPMScheduler's default, for a model without a scheduler's config
  fields.refuse_the_rest();
  check_config(config);
  return config;
}

}  // namespace iwmf::detail::checkpoint
