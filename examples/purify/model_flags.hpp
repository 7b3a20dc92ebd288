#pragma once
// The flags that say what a model's file does not, and where the model runs.

#include <CLI/CLI.hpp>
#include <map>

#include "model.hpp"

namespace purify {

/// Each flag that is given notes its name, so that one which the model cannot use is refused.
inline CLI::Validator noted_in(ModelOptions& options, const std::string& name) {
  return {[&options, name](const std::string& /*value*/) {
            options.flags.insert(name);
            return std::string();
          },
          ""};
}

inline void add_device_flags(CLI::App& app, ModelOptions& options) {
  const auto add = [&](const char* name, auto& value, const char* help) {
    return app.add_option(name, value, help)->group("Devices")->check(noted_in(options, name));
  };
  const auto device = [](const std::string& text) {
    const bool numbered = text.starts_with("cuda:") && text.size() > 5 && text.size() < 8 &&
                          text.find_first_not_of("0123456789", 5) == std::string::npos;
    return numbered || text == "cpu" || text == "cuda" || text == "torch-cpu"
               ? ""
               : "it must be cpu, cuda, cuda:N or torch-cpu";
  };
  add("--device", options.device, "cpu (the default), cuda, cuda:N, or torch-cpu for LibTorch on the CPU")
      ->check(device);
  using iwmf::Precision;
  std::map<std::string, Precision> precisions;
  for (const Precision each : {Precision::float32, Precision::int16, Precision::bfloat16, Precision::float16}) {
    precisions.emplace(name_of(each), each);
  }
  add("--precision", options.precision,
      "float32 (the default), or faster: int16 on the cpu, and the others in LibTorch")
      ->check(CLI::IsMember(precisions))
      ->each([&options, precisions](const std::string& name) { options.load.precision = precisions.at(name); });
  add("--batch", options.batch, "Images that go to the device together (16 on a GPU)")->check(CLI::Range(1, 512));
  add("--provider", options.provider, "ONNX Runtime's execution provider, such as tensorrt")
      ->check([](const std::string& text) { return text.empty() ? "the value is empty" : ""; });
  add("--provider-option", options.provider_options, "KEY=VALUE for that provider; may be repeated")
      ->allow_extra_args(false)
      ->check(
          [](const std::string& text) { return text.find('=') == std::string::npos ? "it must be KEY=VALUE" : ""; });
}

inline void add_model_flags(CLI::App& app, ModelOptions& options) {
  iwmf::LoadOptions& load = options.load;
  const auto add = [&](const char* name, const char* value, const char* help,
                       const std::function<void(const std::string&)>& take) {
    return app.add_option_function<std::string>(name, take, help)
        ->type_name(value)
        ->group("Models")
        ->check(noted_in(options, name));
  };
  const auto add_switch = [&](const char* name, bool& value, const char* help) {
    app.add_flag(name, value, help)->group("Models")->check(noted_in(options, name));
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

  add_switch("--any-size", load.any_size, "Run the model at each image's size, not the one it was trained at");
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
  add("--model-heads", "N", "The number of attention heads: guided-diffusion's num_heads",
      [&](const std::string& text) { load.heads = std::stoul(text); })
      ->check(count)
      ->excludes("--model-head-width");
  add("--model-up-heads", "N", "Another number for the way up: num_heads_upsample",
      [&](const std::string& text) { load.up_heads = std::stoul(text); })
      ->check(count)
      ->needs("--model-heads");
  add("--model-schedule", "NAME", "The schedule that it was trained on, of 1000 steps", [&](const std::string& text) {
    load.schedule = schedules.at(text);
  })->check(CLI::IsMember(schedules));
  add("--model-prediction", "NAME", "What it outputs", [&](const std::string& text) {
    load.prediction = predictions.at(text);
  })->check(CLI::IsMember(predictions));
  add_switch("--model-new-attention-order", load.new_attention_order, "guided-diffusion's use_new_attention_order");
  add("--model-layout", "AXES", "Of an ONNX model whose input could be either", [&](const std::string& text) {
    options.layout = text;
  })->check(CLI::IsMember({"nchw", "nhwc"}));
}

}  // namespace purify
