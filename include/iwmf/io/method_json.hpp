#pragma once
// The record of a method's settings that every interface gives. Adds nlohmann/json to what the library needs.

#include <iwmf/methods/method.hpp>
#include <nlohmann/json.hpp>

namespace iwmf {

/// Every setting in force: an object, or for a chain an object whose "stages" has one for each.
template <class T>
nlohmann::ordered_json settings_json(const Method<T>& method) {
  auto stages = nlohmann::ordered_json::array();
  for (const MethodStage& stage : method.stages) {
    nlohmann::ordered_json& record = stages.emplace_back(nlohmann::ordered_json::object());
    for (const Setting& setting : stage.settings) {
      std::visit([&](const auto& value) { record[setting.name] = value; }, setting.value);
    }
  }
  nlohmann::ordered_json record = stages.size() == 1 ? stages.front() : nlohmann::ordered_json{{"stages", stages}};
  if (method.draws) record["draws"] = *method.draws;
  return record;
}

}  // namespace iwmf
