#pragma once
// Purifiers by name. The command, C and Python are built on this, and have no list of their own.

#include <array>
#include <iwmf/methods/models.hpp>
#include <iwmf/methods/settings.hpp>

namespace iwmf {

/// The first is the default.
inline constexpr std::array<std::string_view, 3> preset_names{"balanced", "strong", "paper"};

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
  std::optional<int> draws{};            ///< If they were asked for: they average the whole chain.
  std::optional<NetworkInfo> network{};  ///< Of its score network, if it has one.
};

// These are templates so that only a program that calls them pays for compiling every purifier.

/// The first is the default.
template <std::floating_point T = float>
std::vector<MethodInfo> methods();

/// Throws for whatever is wrong with a request that shows without a model.
template <std::floating_point T = float>
ModelNeed check_request(const MethodRequest& request);

template <std::floating_point T = float>
Method<T> make_method(const MethodRequest& request, const std::type_identity_t<Models<T>>& models = {});

/// The settings override the preset. One that no stage uses is an error. `models` may be a score network.
template <std::floating_point T = float>
AnyPurifier<T> make_purifier(const std::string& method, const std::string& preset = {},
                             const SettingTexts& settings = {}, const std::type_identity_t<Models<T>>& models = {}) {
  return make_method<T>({method, preset, settings}, models).purifier;
}

#ifdef IWMF_COMPILED
extern template std::vector<MethodInfo> methods<float>();
extern template ModelNeed check_request<float>(const MethodRequest&);
extern template Method<float> make_method<float>(const MethodRequest&, const Models<float>&);
#endif

}  // namespace iwmf

#include <iwmf/methods/making.hpp>
