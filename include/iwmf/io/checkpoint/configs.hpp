#pragma once
// diffusers' config.json of a UNet2DModel, or that of our own PatchUnet, and the scheduler_config.json that says how it
// was trained. An absent field has diffusers' default.

#include <iwmf/io/checkpoint/json.hpp>
#include <iwmf/io/checkpoint/options.hpp>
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

inline Schedule read_schedule(Fields& fields) {
  fields.require("rescale_betas_zero_snr", false);
  fields.require("snr_shift_scale", 1);
  std::vector<double> betas;
  if (!fields.get("trained_betas").is_null()) {
    for (const Json& beta : fields.list("trained_betas")) betas.push_back(to_number("one of trained_betas", beta));
    return Schedule(std::move(betas));
  }
  const std::size_t count = fields.count("num_train_timesteps", 1000);
  check_range("num_train_timesteps", static_cast<double>(count), 1, Schedule::max_size);
  const auto size = static_cast<int>(count);
  const double first = fields.number("beta_start", 1e-4);
  const double last = fields.number("beta_end", 0.02);
  const std::string name = fields.choice("beta_schedule", {"linear", "scaled_linear", "squaredcos_cap_v2", "sigmoid"});
  if (name == "linear") return Schedule::linear(size, first, last);
  if (name == "scaled_linear") return Schedule::scaled_linear(size, first, last);
  if (name != "sigmoid") return Schedule::cosine(size);
  for (int t = 0; t < size; ++t) {
    const double x = std::lerp(-6.0, 6.0, static_cast<double>(t) / std::max(size - 1, 1));
    betas.push_back(first + (last - first) / (1 + std::exp(-x)));
  }
  return Schedule(std::move(betas));
}

inline PredictionType read_prediction(Fields& fields) {
  const std::string name = fields.choice("prediction_type", {"epsilon", "sample", "v_prediction"});
  if (name == "v_prediction") return PredictionType::velocity;
  // predict_epsilon is the older spelling.
  return name == "sample" || !fields.flag("predict_epsilon", true) ? PredictionType::clean : PredictionType::noise;
}

inline Variance read_variance(Fields& fields, const UnetConfig& config) {
  if (fields.get("variance_type").is_null()) return Variance::fixed_small;
  const std::string name = fields.choice(
      "variance_type", {"fixed_small", "fixed_small_log", "fixed_large", "fixed_large_log", "learned_range"});
  if (name != "learned_range") return name.starts_with("fixed_small") ? Variance::fixed_small : Variance::fixed_large;
  if (config.out_channels == config.in_channels) {
    fail("variance_type is learned_range, but the network has no output channels for a variance");
  }
  return Variance::learned_range;
}

inline void apply_scheduler_config(const Json& json, const LoadOptions& options, UnetConfig& config) {
  Fields fields(json);
  const Json kind = fields.get("_class_name", "DDPMScheduler");
  const bool ddpm_or_ddim = kind == "DDPMScheduler" || kind == "DDIMScheduler";
  if (!ddpm_or_ddim && !json.contains("beta_schedule") && !json.contains("trained_betas")) {
    refuse_value("_class_name", kind, "a scheduler with betas, such as DDPMScheduler");
  }
  if (!options.schedule) config.schedule = read_schedule(fields);
  if (!options.prediction) config.prediction = read_prediction(fields);
  config.variance = read_variance(fields, config);
  config.clip = fields.flag("clip_sample", ddpm_or_ddim);
  if (config.clip) fields.require("clip_sample_range", 1);
  fields.require("thresholding", false);
  fields.require("use_flow_sigmas", false);

  // The other fields of any other scheduler tune its own solver, which the library does not run.
  if (!ddpm_or_ddim) return;
  fields.pass_over({"beta_end", "beta_schedule", "beta_start", "num_train_timesteps", "trained_betas",
                    "prediction_type", "predict_epsilon",
                    "rescale_betas_zero_snr"});  // read above, unless something replaced them
  fields.pass_over(
      {"clip_sample_range", "dynamic_thresholding_ratio", "sample_max_value"});  // of features that are off
  fields.pass_over({"interpolation_type", "set_alpha_to_one", "skip_prk_steps", "steps_offset", "tensor_format",
                    "timestep_spacing", "use_karras_sigmas"});  // which steps a diffusers pipeline takes
  fields.refuse_the_rest();
}

}  // namespace iwmf::detail::checkpoint
