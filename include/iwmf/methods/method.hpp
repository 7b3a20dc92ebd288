#pragma once
// Purifiers by name. The command, C and Python are built on this, and have no list of their own.

#include <iwmf/methods/plan.hpp>
#include <iwmf/purifiers/chain.hpp>
#include <iwmf/purifiers/mean_of_draws.hpp>

namespace iwmf {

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
