#pragma once
// Checks a request against the registry, and deals its settings out to its stages.

#include <iwmf/methods/registry.hpp>

namespace iwmf::detail {

/// Every method takes it.
inline SettingInfo draws_info() { return {fields::draws, SettingType::whole, {}, 1}; }

/// Null if the method has none of this name or alias.
inline const SettingInfo* find_setting(const MethodInfo& method, std::string_view name) {
  for (const SettingInfo& info : method.settings) {
    if (info.field.name == name || (!name.empty() && info.field.alias == name)) return &info;
  }
  return nullptr;
}

/// A request that has been checked.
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

}  // namespace iwmf::detail
