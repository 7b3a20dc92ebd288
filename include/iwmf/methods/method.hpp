#pragma once
// Purifiers by name. The command, C and Python are built on this, and have no list of their own.

#include <iwmf/methods/registry.hpp>
#include <iwmf/purifiers/composing.hpp>

namespace iwmf {
namespace detail {

/// Every method takes it.
inline SettingInfo draws_info() { return {fields::draws, SettingType::whole, {}, 1}; }

/// Null if the method has none of this name or alias.
inline const SettingInfo* find_setting(const MethodInfo& method, std::string_view name) {
  for (const SettingInfo& info : method.settings) {
    if (info.field.name == name || (!name.empty() && info.field.alias == name)) return &info;
  }
  return nullptr;
}

/// A request, checked against the registry, with its settings dealt out to its stages.
template <class T>
struct Plan {
  struct Stage {
    Entry<T> entry;
    std::vector<Setting> given{};
  };
  std::vector<Entry<T>> entries = registry<T>();
  std::string name;
  std::vector<Stage> stages;
  std::optional<int> draws;

  explicit Plan(const MethodRequest& request) : name(request.method.empty() ? entries[0].info.name : request.method) {
    for (const std::string& method : split_at_commas(name)) stages.push_back({entry_named(method, request)});
    if (!request.preset.empty() && std::count(preset_names.begin(), preset_names.end(), request.preset) == 0) {
      fail(ErrorKind::bad_setting, request.spell("preset"), " must be ", alternatives(preset_names), ", but is '",
           request.preset, "'");
    }
    for (const auto& [setting, text] : request.settings) take(setting, text, request);
    for (const Stage& stage : stages) stage.entry.check(request, stage.given);
  }

 private:
  [[nodiscard]] const Entry<T>& entry_named(const std::string& method, const MethodRequest& request) const {
    std::vector<std::string> names;
    for (const Entry<T>& entry : entries) {
      if (entry.info.name == method) return entry;
      names.push_back(entry.info.name);
    }
    fail(ErrorKind::bad_setting, request.spell("method"), " must be ", alternatives(names), ", but is '", method, "'");
  }

  void take(const std::string& setting, const std::string& text, const MethodRequest& request) {
    // A method alone that averages its own samples does that in less memory, and at each scale.
    const bool own = stages.size() == 1 && find_setting(stages[0].entry.info, setting) != nullptr;
    const bool is_draws = !own && setting == fields::draws.name;
    if (is_draws) draws = std::get<int>(parse_setting(draws_info(), request.spell(setting), text));
    bool used = is_draws;
    for (Stage& stage : stages) {
      const SettingInfo* info = find_setting(stage.entry.info, setting);
      if (info == nullptr) continue;
      // The draws average the whole chain, in place of a preset's own.
      stage.given.push_back(
          {std::string(info->field.name), is_draws ? 1 : parse_setting(*info, request.spell(setting), text)});
      used = true;
    }
    if (used) return;
    std::vector<std::string> names;
    for (const Stage& stage : stages) {
      for (const SettingInfo& info : stage.entry.info.settings) names.push_back(request.spell(info.field.name));
    }
    fail(ErrorKind::bad_setting, request.spell(setting), " is not used by ", request.spell("method"), ' ', name,
         ", which takes ", alternatives(names));
  }
};

}  // namespace detail

// These are templates so that only a program that calls them pays for compiling every purifier.

/// The first is the default.
template <std::floating_point T = float>
std::vector<MethodInfo> methods() {
  std::vector<MethodInfo> list;
  for (detail::Entry<T>& entry : detail::registry<T>()) {
    MethodInfo& info = list.emplace_back(std::move(entry.info));
    if (detail::find_setting(info, detail::fields::draws.name) == nullptr)
      info.settings.push_back(detail::draws_info());
  }
  return list;
}

/// Throws for whatever is wrong with a request that shows without a model.
template <std::floating_point T = float>
ModelNeed check_request(const MethodRequest& request) {
  const detail::Plan<T> plan(request);
  ModelNeed need = ModelNeed::none;
  for (const auto& stage : plan.stages) need = std::max(need, stage.entry.info.need);
  return need;
}

template <std::floating_point T = float>
Method<T> make_method(const MethodRequest& request, const std::type_identity_t<Models<T>>& models = {}) {
  const detail::Plan<T> plan(request);
  std::optional<AnyNetwork<T>> network;
  std::vector<MethodStage> stages;
  std::vector<AnyPurifier<T>> purifiers;
  for (const auto& [entry, given] : plan.stages) {
    if (entry.info.need == ModelNeed::network && !network) {
      network = detail::needed(models.network, "a score network, such as iwmf::builtin_network()")();
    }
    stages.push_back({entry.info.name, {}});
    purifiers.push_back(entry.make({request, given, models, network}, stages.back().settings));
  }

  Method<T> method{purifiers.front(), plan.name, std::move(stages), plan.draws};
  for (std::size_t i = 1; i < purifiers.size(); ++i) method.purifier = Chain(method.purifier, purifiers[i]);
  if (plan.draws) method.purifier = MeanOfDraws(method.purifier, *plan.draws);
  if (network) method.network = network->info();
  return method;
}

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
