#include "stages.hpp"

#include <iwmf/purifiers/ddim_purifier.hpp>
#include <iwmf/purifiers/ddpm_purifier.hpp>
#include <iwmf/purifiers/ddrm_purifier.hpp>
#include <iwmf/purifiers/diffpure.hpp>
#include <iwmf/purifiers/one_shot.hpp>

#include "folder_stages.hpp"

namespace purify {
namespace {

using Network = iwmf::AnyNetwork<float>;

/// Lays the given options over a preset, and records each setting that results.
class Overrides {
 public:
  explicit Overrides(const MethodOptions& options) : options_(options) {}

  template <class Value>
  void set(const char* name, Value& setting, const std::optional<Value>& given) {
    record[name] = setting = given.value_or(setting);
  }

  template <class Enum>
  void choose(const char* name, Enum& setting, const std::optional<std::string>& given,
              const std::vector<std::string>& names) {
    if (given) setting = static_cast<Enum>(std::find(names.begin(), names.end(), *given) - names.begin());
    record[name] = names[static_cast<std::size_t>(setting)];
  }

  template <class Settings>
  void filter(Settings& settings) {
    set("lambda", settings.lambda, options_.lambda);
    set("window", settings.window, options_.window);
    choose("positions", settings.positions, options_.positions, position_names);
  }

  template <class Settings>
  void restoration(Settings& settings) {
    set("sigma", settings.sigma, options_.sigma);
    choose("convention", settings.convention, options_.convention, convention_names);
    set("steps", settings.steps, options_.steps);
    set("eta", settings.eta, options_.eta);
    set("eta_b", settings.eta_b, options_.eta_b);
  }

  template <class Settings>
  void walk(Settings& settings, const Network& network) {
    set("strength", settings.strength, options_.strength);
    // A low --strength may leave fewer timesteps than the preset has steps.
    const auto most = static_cast<int>(iwmf::purifying_timesteps(network.schedule(), settings.strength).size());
    settings.steps = std::min(settings.steps.value_or(most), most);
    set("steps", *settings.steps, options_.steps);
    set("rounds", settings.rounds, options_.rounds);
  }

  template <class Settings>
  void discrete_walk(Settings& settings, const Network& network) {
    walk(settings, network);
    settings.clip = settings.clip.value_or(network.info().clip);
    set("clip", *settings.clip, options_.clip);
    if (options_.timesteps.empty()) return;
    record["timesteps"] = settings.timesteps = options_.timesteps;
    record.erase("strength");
    record.erase("steps");
  }

  nlohmann::ordered_json record = nlohmann::ordered_json::object();

 private:
  const MethodOptions& options_;
};

Stage make_iwmf(const MethodOptions& options, const Network* /*network*/) {
  auto settings = preset(options, iwmf::IwmfSettings::paper());
  Overrides overrides(options);
  overrides.filter(settings);
  return {iwmf::Iwmf(settings), overrides.record};
}

Stage make_iwmf_diff(const MethodOptions& options, const Network* network) {
  auto settings = preset(options, iwmf::IwmfDiffSettings::paper());
  Overrides overrides(options);
  overrides.filter(settings);
  overrides.restoration(settings);
  // --draws averages the whole chain, in place of the preset's own draws.
  overrides.set("draws", settings.draws, options.draws ? std::optional(1) : std::nullopt);
  return {iwmf::IwmfDiff(*network, settings), overrides.record};
}

Stage make_ddrm(const MethodOptions& options, const Network* network) {
  auto settings = preset(options, iwmf::DdrmPurifierSettings::paper());
  Overrides overrides(options);
  overrides.restoration(settings);
  return {iwmf::DdrmPurifier(*network, settings), overrides.record};
}

Stage make_diffpure(const MethodOptions& options, const Network* network) {
  auto settings = preset(options, iwmf::DiffPureSettings::paper(network->info()), network->schedule());
  Overrides overrides(options);
  overrides.walk(settings, *network);
  overrides.choose("variant", settings.variant, options.variant, variant_names);
  return {iwmf::DiffPure(*network, settings), overrides.record};
}

Stage make_ddpm(const MethodOptions& options, const Network* network) {
  auto settings = preset(options, iwmf::DdpmPurifierSettings::paper(), network->schedule());
  Overrides overrides(options);
  overrides.discrete_walk(settings, *network);
  settings.variance = settings.variance.value_or(network->info().variance);
  overrides.choose("variance", *settings.variance, options.variance, variance_names);
  if (settings.variance == iwmf::Variance::learned_range && network->info().variance != settings.variance) {
    throw UsageError("--variance learned_range needs a network that predicts its variance");
  }
  return {iwmf::DdpmPurifier(*network, settings), overrides.record};
}

Stage make_ddim(const MethodOptions& options, const Network* network) {
  auto settings = preset(options, iwmf::DdimPurifierSettings::paper(), network->schedule());
  Overrides overrides(options);
  overrides.discrete_walk(settings, *network);
  overrides.set("eta", settings.eta, options.eta);
  return {iwmf::DdimPurifier(*network, settings), overrides.record};
}

Stage make_one_shot(const MethodOptions& options, const Network* network) {
  auto settings = preset(options, iwmf::OneShotSettings::paper());
  Overrides overrides(options);
  overrides.set("sigma", settings.sigma, options.sigma);
  return {iwmf::OneShot(*network, settings), overrides.record};
}

}  // namespace

const std::vector<StageKind>& stage_kinds() {
  static const std::vector<StageKind> kinds{
      {"iwmf-diff",
       {"model", "lambda", "window", "positions", "sigma", "convention", "steps", "eta", "eta-b"},
       make_iwmf_diff},
      {"iwmf", {"lambda", "window", "positions"}, make_iwmf},
      {"diffpure", {"model", "strength", "steps", "variant", "rounds"}, make_diffpure},
      {"ddrm", {"model", "sigma", "convention", "steps", "eta", "eta-b"}, make_ddrm},
      {"ddim", {"model", "strength", "steps", "timesteps", "eta", "clip", "rounds"}, make_ddim},
      {"ddpm", {"model", "strength", "steps", "timesteps", "variance", "clip", "rounds"}, make_ddpm},
      {"one-shot", {"model", "sigma"}, make_one_shot},
      {"avae", {"folder", "candidates"}, make_avae},
      {"pin", {"folder", "agent", "keep", "threshold"}, make_pin},
  };
  return kinds;
}

}  // namespace purify
