#include "methods.hpp"

#include <CLI/CLI.hpp>
#include <iwmf/purifiers/chain.hpp>
#include <iwmf/purifiers/mean_of_draws.hpp>

#include "model_flags.hpp"
#include "stages.hpp"

namespace purify {
namespace {

const StageKind& kind_named(const std::string& name) {
  for (const StageKind& kind : stage_kinds()) {
    if (kind.name == name) return kind;
  }
  throw UsageError("there is no method " + name);
}

bool some_stage_uses(const MethodOptions& options, const std::string& option) {
  return std::any_of(options.methods.begin(), options.methods.end(), [&](const std::string& method) {
    const std::vector<std::string>& used = kind_named(method).options;
    return std::find(used.begin(), used.end(), option) != used.end();
  });
}

/// An ignored option would leave the user with another defence than they believe.
void refuse_unused(const MethodOptions& options, const std::string& methods) {
  const auto check = [&](const std::string& option, bool given) {
    if (given && !some_stage_uses(options, option)) {
      throw UsageError("--" + option + " is not used by --method " + methods);
    }
  };
  check("model", options.model.name && !some_stage_uses(options, "folder"));
  check("lambda", options.lambda.has_value());
  check("window", options.window.has_value());
  check("positions", options.positions.has_value());
  check("sigma", options.sigma.has_value());
  check("convention", options.convention.has_value());
  check("strength", options.strength.has_value());
  check("steps", options.steps.has_value());
  check("timesteps", !options.timesteps.empty());
  check("eta", options.eta.has_value());
  check("eta-b", options.eta_b.has_value());
  check("variant", options.variant.has_value());
  check("variance", options.variance.has_value());
  check("clip", options.clip.has_value());
  check("rounds", options.rounds.has_value());
  check("candidates", options.candidates.has_value());
  check("agent", options.agent.has_value());
  check("keep", options.keep.has_value());
  check("threshold", options.threshold.has_value());
}

/// The same for the flags of models and devices.
void refuse_unused_flags(const MethodOptions& options) {
  const ModelOptions& model = options.model;
  const bool folder = some_stage_uses(options, "folder");
  const bool network = !folder && some_stage_uses(options, "model");
  const bool onnx = folder ? options.agent.value_or("learned") == "learned" : network && model.is_onnx();
  const bool unet = network && !onnx;
  const auto need = [&](bool met, const char* what, std::initializer_list<const char*> flags) {
    for (const char* flag : flags) {
      if (!met && model.flags.contains(flag)) throw UsageError(join(flag, " needs ", what));
    }
  };
  need(unet && !model.is_builtin(), "--model with a checkpoint",
       {"--model-variant", "--model-prefix", "--model-config", "--model-groups", "--model-head-width",
        "--model-new-attention-order"});
  need(network && !model.is_builtin(), "--model with a checkpoint or a .onnx file",
       {"--model-size", "--model-schedule", "--model-prediction"});
  need(network && onnx, "--model with a .onnx file", {"--model-layout"});
  need(onnx, "a model in ONNX", {"--provider", "--provider-option"});
  need(unet, "a method that runs a U-Net", {"--any-size"});
  need(unet || model.device == "cpu" || (onnx && model.on_gpu()), "a model that can run there", {"--device"});
  need(unet && model.device != "cpu", "a U-Net, and --device cuda or torch-cpu", {"--precision"});
  need(network && (onnx || model.device != "cpu"), "a score network in ONNX or on a --device", {"--batch"});
}

}  // namespace

void add_method_options(CLI::App& app, MethodOptions& options) {
  // CLI11 would read an empty value, as from an unset shell variable, as no option at all.
  const CLI::Validator filled([](const std::string& value) { return value.empty() ? "the value is empty" : ""; }, "");
  const auto add = [&](const std::string& names, auto& value, const std::string& help, const char* group = "Settings") {
    return app.add_option(names, value, help)->group(group)->check(filled);
  };
  std::vector<std::string> methods;
  for (const StageKind& kind : stage_kinds()) methods.push_back(kind.name);

  add("--method", options.methods, "The defence (iwmf-diff); a list such as iwmf,diffpure chains them", "Method")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(methods));
  add("--preset", options.preset, "Settings to start from (balanced); paper has the authors'", "Method")
      ->check(CLI::IsMember({"balanced", "strong", "paper"}));
  add("--model", options.model.name,
      "builtin (the default), a folder, a checkpoint, a .onnx file or a Hugging Face name", "Method");

  add("--lambda,--lambda_0", options.lambda, "Filter windows for each pixel");
  add("--window,--s", options.window, "The side of a filter window");
  add("--positions", options.positions, "Whether the channels share their windows")
      ->check(CLI::IsMember(position_names));
  add("--sigma,--sigma_y", options.sigma, "The noise to remove, where white is 1");
  add("--convention", options.convention, "IWMF-Diff as its paper describes it, or as its code runs")
      ->check(CLI::IsMember(convention_names));
  auto* strength = add("--strength", options.strength, "The share of the schedule to noise the image to");
  auto* steps = add("--steps", options.steps, "Solver steps");
  add("--timesteps", options.timesteps, "A descending list for ddpm or ddim, such as 80,40,10")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->excludes(strength)
      ->excludes(steps);
  add("--eta", options.eta, "The share of fresh noise in a DDRM or DDIM step");
  add("--eta-b", options.eta_b, "DDRM's trust in the measurement");
  add("--variant", options.variant, "DiffPure's solver")->check(CLI::IsMember(variant_names));
  add("--variance", options.variance, "DDPM's variance")->check(CLI::IsMember(variance_names));
  add("--clip", options.clip, "Whether ddpm and ddim clip the clean estimate")->check(CLI::IsMember({"true", "false"}));
  add("--rounds", options.rounds, "Times to noise the image and walk back");
  add("--draws", options.draws, "Independent results to average");
  add("--candidates", options.candidates, "Decodings of which A-VAE keeps the nearest")
      ->check(CLI::Range(1, 10'000'000));
  add("--agent", options.agent, "What picks PIN's eigenfaces (learned)")
      ->check(CLI::IsMember({"learned", "top", "threshold"}));
  add("--keep", options.keep, "How many eigenfaces --agent top keeps")->check(CLI::Range(0, 10'000'000));
  add("--threshold", options.threshold, "The coefficient above which --agent threshold keeps one");
  add_model_flags(app, options.model);
  add_device_flags(app, options.model);
}

Method::Method(const MethodOptions& options) : name_(CLI::detail::join(options.methods, ",")) {
  refuse_unused(options, name_);
  refuse_unused_flags(options);
  const bool folder = some_stage_uses(options, "folder");
  std::optional<iwmf::AnyNetwork<float>> network;
  if (some_stage_uses(options, "model")) {
    network = open_model(folder ? ModelOptions{} : options.model);  // --model can name only one thing
    if (!folder) images_together_ = options.model.images_together();
  }

  try {
    for (const std::string& method : options.methods) {
      Stage stage = kind_named(method).make(options, network ? &*network : nullptr);
      if (purifier_) stage.purifier = iwmf::Chain(*purifier_, stage.purifier);
      purifier_ = stage.purifier;
      if (options.methods.size() == 1) {
        settings_ = stage.settings;
      } else {
        settings_["stages"].push_back(stage.settings);
      }
    }
    if (options.draws) {
      purifier_ = iwmf::MeanOfDraws(*purifier_, *options.draws);
      settings_["draws"] = *options.draws;
    }
  } catch (const iwmf::Error& out_of_range) {
    throw UsageError(out_of_range.what());
  }
  if (network || folder) settings_["model"] = options.model.name.value_or("builtin");
  if (options.model.device != "cpu") settings_["device"] = options.model.device;
  if (options.model.precision) settings_["precision"] = *options.model.precision;
}

}  // namespace purify
