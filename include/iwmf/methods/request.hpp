#pragma once
// What is asked of the registry, and what it gives back.

#include <array>
#include <iwmf/methods/models.hpp>
#include <iwmf/methods/settings.hpp>

namespace iwmf {

/// The first is the default.
inline constexpr std::array<std::string_view, 4> preset_names{"balanced", "strong", "fast", "paper"};

struct MethodInfo {
  std::string name, help;
  ModelNeed need = ModelNeed::none;
  std::vector<SettingInfo> settings{};
};

struct MethodRequest {
  std::string method{};  ///< A name, or a chain such as "iwmf,diffpure"; empty for the default.
  std::string preset{};  ///< Empty for the default.
  SettingTexts settings{};
  /// Writes a setting's name, "method" or "preset" for a message, as the user would: "eta_b" as "--eta-b".
  std::function<std::string(std::string_view)> spell = [](std::string_view name) { return std::string(name); };
};

struct MethodStage {
  std::string name;
  std::vector<Setting> settings;  ///< All that are in force.
};

/// A purifier, with what it was made from.
template <std::floating_point T = float>
struct Method {
  AnyPurifier<T> purifier;
  std::string name;
  std::vector<MethodStage> stages;
  std::optional<int> draws{};            ///< Samples of the whole chain to average, besides any of a stage.
  std::optional<NetworkInfo> network{};  ///< Of its score network, if it has one.
};

}  // namespace iwmf
