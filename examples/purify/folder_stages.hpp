#pragma once
// A-VAE and PIN, whose models are folders that the user trains.

#include <iwmf/io/eigenfaces.hpp>
#include <iwmf/purifiers/avae.hpp>

#include "runtimes.hpp"
#include "stages.hpp"

namespace purify {

/// A folder that does not open is a failure, where any other Error of a stage is a wrong setting.
template <class Open>
iwmf::AnyPurifier<float> from_folder(const ModelOptions& model, const std::string& method, const Open& open) {
  if (model.is_builtin()) {
    throw UsageError("--method " + method + " needs --model FOLDER; " + iwmf::detail::io::how_to_make(method));
  }
  try {
    iwmf::detail::io::check_model_folder(*model.name, method);
    return open();
  } catch (const iwmf::Error& error) {
    throw std::runtime_error(error.what());
  }
}

inline Stage make_avae(const MethodOptions& options, const iwmf::AnyNetwork<float>* /*network*/) {
  using Settings = iwmf::AvaeSettings;
  const int candidates = options.candidates.value_or(preset(options, Settings::paper()).candidates);
  return {from_folder(options.model, "avae", [&] { return open_avae(options.model, candidates); }),
          {{"candidates", candidates}}};
}

inline Stage make_pin(const MethodOptions& options, const iwmf::AnyNetwork<float>* /*network*/) {
  const std::string agent = options.agent.value_or("learned");
  if (options.keep && agent != "top") throw UsageError("--keep needs --agent top");
  if (options.threshold && agent != "threshold") throw UsageError("--threshold needs --agent threshold");
  const auto with = [&](const auto& untrained) {
    return from_folder(options.model, "pin",
                       [&] { return iwmf::Pin(iwmf::load_eigenfaces(options.model.name.value_or("")), untrained); });
  };
  if (agent == "top") {
    const iwmf::TopAgent top =
        options.keep ? iwmf::TopAgent{static_cast<std::size_t>(*options.keep)} : iwmf::TopAgent{};
    return {with(top), {{"agent", agent}, {"keep", top.count}}};
  }
  if (agent == "threshold") {
    const iwmf::ThresholdAgent above(options.threshold.value_or(iwmf::ThresholdAgent::usual));
    return {with(above), {{"agent", agent}, {"threshold", above.threshold()}}};
  }
  return {from_folder(options.model, "pin", [&] { return open_learned_pin(options.model); }), {{"agent", agent}}};
}

}  // namespace purify
