#pragma once
// The methods that --method names, each with the options that it uses.

#include "methods.hpp"

namespace purify {

struct Stage {
  iwmf::AnyPurifier<float> purifier;
  nlohmann::ordered_json settings;
};

struct StageKind {
  std::string name;
  std::vector<std::string> options;  ///< With "model" for a score network, and "folder" for a model of its own.
  /// The network is null unless some stage uses one.
  Stage (*make)(const MethodOptions& options, const iwmf::AnyNetwork<float>* network);
};

const std::vector<StageKind>& stage_kinds();

template <class Settings, class... Fit>
Settings preset(const MethodOptions& options, const Settings& paper, const Fit&... schedule) {
  if (options.preset == "paper") return paper;
  return options.preset == "strong" ? Settings::strong(schedule...) : Settings::balanced(schedule...);
}

/// The names of each option's choices, in the order of its enumeration.
inline const std::vector<std::string> position_names{"per-channel", "shared"};
inline const std::vector<std::string> convention_names{"described", "released"};
inline const std::vector<std::string> variant_names{"sde", "ode", "ddpm"};
inline const std::vector<std::string> variance_names{"fixed_small", "fixed_large", "learned_range"};

}  // namespace purify
