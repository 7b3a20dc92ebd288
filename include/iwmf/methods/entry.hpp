#pragma once
// What the registry knows of one method, all of it taken from the method's settings struct.

#include <iwmf/methods/request.hpp>
#include <iwmf/methods/settings.hpp>

namespace iwmf::detail {

/// What a stage is made from.
template <class T>
struct StageInputs {
  const MethodRequest& request;
  const std::vector<Setting>& given;  ///< Parsed, and of this stage's fields alone.
  const Models<T>& models;
  const std::optional<AnyNetwork<T>>& network;
};

template <class T>
struct Entry {
  MethodInfo info;
  /// Throws if the given settings contradict one another.
  void (*check)(const MethodRequest&, const std::vector<Setting>&);
  /// Appends the settings in force to the list.
  std::function<AnyPurifier<T>(const StageInputs<T>&, std::vector<Setting>&)> make;
};

template <class Settings>
Settings preset_named(std::string_view name, const Schedule& schedule = {}, const NetworkInfo& info = {}) {
  if (name == "paper") {
    if constexpr (requires { Settings::paper(info); }) {
      return Settings::paper(info);
    } else {
      return Settings::paper();
    }
  }
  // A method has no fast() when its balanced() makes one call at most.
  if constexpr (requires { Settings::fast(schedule); }) {
    if (name == "fast") return Settings::fast(schedule);
  } else if constexpr (requires { Settings::fast(); }) {
    if (name == "fast") return Settings::fast();
  }
  if constexpr (requires { Settings::balanced(schedule); }) {
    return name == "strong" ? Settings::strong(schedule) : Settings::balanced(schedule);
  } else {
    return name == "strong" ? Settings::strong() : Settings::balanced();
  }
}

template <class Settings>
void override_fields(Settings& settings, const std::vector<Setting>& given) {
  settings.for_each_field([&](const Field& field, auto& member) {
    for (const Setting& setting : given) {
      if (setting.name == field.name) assign(member, setting.value);
    }
  });
}

/// An ignored setting would leave the user with another defence than they believe.
inline void check_condition(const Field& field, const MethodRequest& request, const std::vector<Setting>& given) {
  const auto& [met, other, value] = field.condition;
  if (met || std::none_of(given.begin(), given.end(), [&](const Setting& one) { return one.name == field.name; })) {
    return;
  }
  if (value.empty()) fail(ErrorKind::bad_setting, request.spell(field.name), " cannot go with ", request.spell(other));
  fail(ErrorKind::bad_setting, request.spell(field.name), " needs ", request.spell(other), ' ', value);
}

template <class Settings>
void check_conditions(const MethodRequest& request, const std::vector<Setting>& given) {
  auto settings = preset_named<Settings>(request.preset);
  override_fields(settings, given);
  settings.for_each_field([&](const Field& field, auto&) { check_condition(field, request, given); });
}

template <class Settings, class T>
Settings settings_for(const StageInputs<T>& inputs) {
  const Schedule schedule = inputs.network ? inputs.network->schedule() : Schedule();
  const NetworkInfo info = inputs.network ? inputs.network->info() : NetworkInfo();
  auto settings = preset_named<Settings>(inputs.request.preset, schedule, info);
  override_fields(settings, inputs.given);
  if constexpr (requires { settings.fit_to(schedule, info); }) {
    settings.fit_to(schedule, info);
    override_fields(settings, inputs.given);  // what the user gave is refused, never adjusted
  }
  return settings;
}

/// `make(settings, inputs)` returns the purifier.
template <class T, class Settings, class Make>
Entry<T> entry(std::string name, std::string help, ModelNeed need, Make make) {
  MethodInfo info{std::move(name), std::move(help), need};
  Settings::balanced().for_each_field(
      [&](const Field& field, const auto& member) { info.settings.push_back(describe_field(field, member)); });
  return {std::move(info), check_conditions<Settings>,
          [make](const StageInputs<T>& inputs, std::vector<Setting>& record) -> AnyPurifier<T> {
            auto settings = settings_for<Settings>(inputs);
            auto purifier = make(settings, inputs);
            if constexpr (requires { settings = purifier.settings(); }) settings = purifier.settings();
            settings.for_each_field([&](const Field& field, const auto& member) {
              const std::optional<SettingValue> value = value_of(member);
              if (value && field.condition.met) record.push_back({std::string(field.name), *value});
            });
            return purifier;
          }};
}

template <class P>
using SettingsOf = std::remove_cvref_t<decltype(std::declval<const P&>().settings())>;

/// For a purifier that is made from its settings alone.
template <class T, class P>
Entry<T> plain(std::string name, std::string help) {
  return entry<T, SettingsOf<P>>(std::move(name), std::move(help), ModelNeed::none,
                                 [](const SettingsOf<P>& settings, const StageInputs<T>&) { return P(settings); });
}

/// For one that is made from a score network and its settings.
template <class T, template <class> class Over>
Entry<T> on_network(std::string name, std::string help) {
  using P = Over<AnyNetwork<T>>;
  return entry<T, SettingsOf<P>>(
      std::move(name), std::move(help), ModelNeed::network,
      [](const SettingsOf<P>& settings, const StageInputs<T>& inputs) { return P(inputs.network.value(), settings); });
}

/// One of the members of Models.
template <class Open>
const Open& needed(const Open& open, const char* what) {
  if (!open) fail(ErrorKind::bad_setting, "the method needs ", what, ", and was given none");
  return open;
}

}  // namespace iwmf::detail
