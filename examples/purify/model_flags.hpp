#pragma once
// The flags that say what a checkpoint does not. Each is a field of iwmf::LoadOptions.

#include <CLI/CLI.hpp>
#include <map>

#include "model.hpp"

namespace purify {

/// After --model and --any-size have been added.
inline void add_model_flags(CLI::App& app, iwmf::LoadOptions& load) {
  const CLI::Validator for_checkpoints(
      [model = app.get_option("--model")](const std::string& /*value*/) {
        return model->empty() || model->results().back() == "builtin" ? "it needs --model with a checkpoint" : "";
      },
      "");
  const auto add = [&](const char* name, const char* value, const char* help,
                       const std::function<void(const std::string&)>& take) {
    return app.add_option_function<std::string>(name, take, help)
        ->type_name(value)
        ->group("Checkpoints")
        ->check(for_checkpoints);
  };
  const CLI::Validator filled([](const std::string& text) { return text.empty() ? "the value is empty" : ""; }, "");
  const CLI::Validator count(
      [](const std::string& text) {
        const bool digits =
            !text.empty() && text.size() < 6 && text.find_first_not_of("0123456789") == std::string::npos;
        return digits ? "" : "it must be a whole number under 100000";
      },
      "");
  static const std::map<std::string, iwmf::Schedule> schedules{{"linear", iwmf::Schedule::linear()},
                                                               {"scaled-linear", iwmf::Schedule::scaled_linear()},
                                                               {"cosine", iwmf::Schedule::cosine()}};
  static const std::map<std::string, iwmf::PredictionType> predictions{{"noise", iwmf::PredictionType::noise},
                                                                       {"clean", iwmf::PredictionType::clean},
                                                                       {"velocity", iwmf::PredictionType::velocity}};

  add("--model-variant", "NAME", "Which weights of a diffusers folder, such as fp16", [&](const std::string& text) {
    load.variant = text;
  })->check(filled);
  add("--model-prefix", "NAME", "Which network of a training checkpoint (the moving average)",
      [&](const std::string& text) { load.prefix = text; });
  add("--model-config", "FILE", "A diffusers config.json for the weights", [&](const std::string& text) {
    load.config = text;
  })->check(filled);
  add("--model-size", "N", "The side of the images that it was trained on",
      [&](const std::string& text) {
        load.size = iwmf::Size{std::stoul(text), std::stoul(text)};
      })
      ->check(count)
      ->excludes("--any-size");
  add("--model-groups", "N", "The groups of its normalisation", [&](const std::string& text) {
    load.groups = std::stoul(text);
  })->check(count);
  add("--model-head-width", "N", "The channels of one attention head; 0 for a single head",
      [&](const std::string& text) { load.head_width = std::stoul(text); })
      ->check(count);
  add("--model-schedule", "NAME", "The schedule that it was trained on, of 1000 steps", [&](const std::string& text) {
    load.schedule = schedules.at(text);
  })->check(CLI::IsMember(schedules));
  add("--model-prediction", "NAME", "What it outputs", [&](const std::string& text) {
    load.prediction = predictions.at(text);
  })->check(CLI::IsMember(predictions));
  app.add_flag("--model-new-attention-order", load.new_attention_order, "guided-diffusion's use_new_attention_order")
      ->group("Checkpoints")
      ->check(for_checkpoints);
}

}  // namespace purify
