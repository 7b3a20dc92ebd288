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
  const auto check = [&](const std::string& option, bool given, const std::string& part_of = "") {
    if (given && !some_stage_uses(options, part_of.empty() ? option : part_of)) {
      throw UsageError("--" + option + " is not used by --method " + methods);
    }
  };
  check("model", options.model.name.has_value());
  check("any-size", options.model.any_size, "model");
  check("device", options.model.device != "cpu", "model");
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
  add("--model", options.model.name, "builtin (the default), a folder, a checkpoint or a Hugging Face name", "Method");
  app.add_flag("--any-size", options.model.any_size,
               "Run the model at each image's size, not the one it was trained at")
      ->group("Method");
  add("--device", options.model.device, "Where the model runs", "Method")->check(CLI::IsMember({"cpu"}));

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
  add_model_flags(app, options.model.load);
}

Method::Method(const MethodOptions& options, std::size_t threads) : name_(CLI::detail::join(options.methods, ",")) {
  refuse_unused(options, name_);
  std::optional<iwmf::AnyNetwork<float>> network;
  if (some_stage_uses(options, "model")) network = open_model(options.model, threads);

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
  if (network) settings_["model"] = options.model.name.value_or("builtin");
}

}  // namespace purify
