#pragma once
// What a diffusers scheduler_config.json says about how the network was trained.

#include <iwmf/io/checkpoint/json.hpp>
#include <iwmf/io/checkpoint/options.hpp>
#include <iwmf/networks/unet_config.hpp>

namespace iwmf::detail::checkpoint {

inline Schedule sigmoid_schedule(int size, double first, double last) {
  std::vector<double> betas(static_cast<std::size_t>(size));
  for (std::size_t t = 0; t < betas.size(); ++t) {
    const double x = std::lerp(-6.0, 6.0, static_cast<double>(t) / std::max(size - 1, 1));
    betas[t] = first + (last - first) / (1 + std::exp(-x));
  }
  return Schedule(std::move(betas));
}

inline Schedule read_schedule(Fields& fields) {
  fields.require("rescale_betas_zero_snr", false);
  fields.require("snr_shift_scale", 1);
  if (!fields.get("trained_betas").is_null()) {
    std::vector<double> betas;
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
  return name == "sigmoid" ? sigmoid_schedule(size, first, last) : Schedule::cosine(size);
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
