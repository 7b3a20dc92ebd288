#pragma once
// The flags of the methods, which come from the registry, and those of their models, devices and guard.

#include <set>

#include "../methods.hpp"
#include "flags.hpp"

namespace purify {

inline void add_device_flags(CLI::App& app, ModelOptions& options) {
  app.option_defaults()->group("Devices");
  add_text(app, "--device", "NAME", "cpu (the default), cuda, cuda:N, or torch-cpu for LibTorch on the CPU",
           options.device)
      ->check([](const std::string& text) {
        const bool numbered = text.starts_with("cuda:") && whole_number(text.substr(5)).value_or(100) < 100;
        const bool known = numbered || text == "cpu" || text == "cuda" || text == "torch-cpu";
        return known ? "" : "it must be cpu, cuda, cuda:N or torch-cpu";
      });
  using enum iwmf::Precision;
  add_choice<iwmf::Precision>(
      app, "--precision", "float32 (the default), or faster: int16 on the cpu, and the others in LibTorch",
      options.load.precision, {{"float32", float32}, {"int16", int16}, {"bfloat16", bfloat16}, {"float16", float16}});
  add_number(app, "--batch", "Images that go to the device together (16 on a GPU)", options.batch, 1, 512);
  add_text(app, "--provider", "NAME", "ONNX Runtime's execution provider, such as tensorrt", options.provider);
  app.add_option("--provider-option", options.provider_options, "KEY=VALUE for that provider; may be repeated")
      ->allow_extra_args(false)
      ->check([](const std::string& text) { return text.find('=') > text.size() ? "it must be KEY=VALUE" : ""; });
}

inline void add_model_flags(CLI::App& app, ModelOptions& options) {
  constexpr std::uint64_t most = 99'999;
  iwmf::LoadOptions& load = options.load;
  app.option_defaults()->group("Method");
  app.add_flag("--any-size", load.any_size, "Run the model at each image's size, not the one it was trained at");

  app.option_defaults()->group(checkpoint_flags);
  add_text(app, "--model-variant", "NAME", "Which weights of a diffusers folder, such as fp16", load.variant);
  app.add_option_function<std::string>(
      "--model-prefix", [&](const std::string& text) { load.prefix = text; },
      "Which network of a training checkpoint (the moving average)");
  add_text(app, "--model-config", "FILE", "A diffusers config.json for the weights", load.config);
  add_number(app, "--model-groups", "The groups of its normalisation", load.groups, 0, most);
  add_number(app, "--model-head-width", "The channels of one attention head; 0 for one head", load.head_width, 0, most);
  add_number(app, "--model-heads", "The number of attention heads: guided-diffusion's num_heads", load.heads, 0, most)
      ->excludes("--model-head-width");
  add_number(app, "--model-up-heads", "Another number for the way up: num_heads_upsample", load.up_heads, 0, most)
      ->needs("--model-heads");
  app.add_flag("--model-new-attention-order", load.new_attention_order, "guided-diffusion's use_new_attention_order");

  app.option_defaults()->group(file_flags);
  add_number(app, "--model-size", "The side of the images that it was trained on", options.side, 0, most)
      ->excludes("--any-size");
  using iwmf::Schedule;
  add_choice<Schedule>(
      app, "--model-schedule", "The schedule that it was trained on, of 1000 steps", load.schedule,
      {{"linear", Schedule::linear()}, {"scaled-linear", Schedule::scaled_linear()}, {"cosine", Schedule::cosine()}});
  using enum iwmf::PredictionType;
  add_choice<iwmf::PredictionType>(app, "--model-prediction", "What it outputs", load.prediction,
                                   {{"noise", noise}, {"clean", clean}, {"velocity", velocity}});
  add_choice<bool>(app, "--model-layout", "Of an ONNX model whose input could be either", options.channels_last,
                   {{"nchw", false}, {"nhwc", true}});
}

inline void add_guard_flags(CLI::App& app, GuardOptions& options) {
  app.option_defaults()->group("Screening");
  CLI::Option* const guard =
      add_text(app, "--guard", "MODEL", "Also look for attacks on this .onnx matcher or classifier", options.model);
  guard->needs(add_text(app, "--calibration", "FILE", "What iwmf.Guard saved, for that model and this method",
                        options.calibration)
                   ->needs(guard));
  const auto add_colours = [&](const char* name, const char* help, std::array<float, 3>& target) {
    add_value(app, name, "R,G,B", help, [name, &target](const std::string& text) {
      const std::vector<float> values = numbers_in<float>(text);
      if (values.size() != 1 && values.size() != 3) {
        wrong_usage(name, " must be one number, or three such as 0.5,0.4,0.3, but is '", text, "'");
      }
      target = {values.front(), values[values.size() / 2], values.back()};
    })->needs(guard);
  };
  add_colours("--mean", "That model takes (pixel * scale - mean) / std, where white is 1 (default: 0)", options.mean);
  add_colours("--std", "(default: 1)", options.std);
  app.add_option("--scale", options.scale, "255 for a model in 8-bit units (default: 1)")->type_name("N")->needs(guard);
  app.add_flag("--bgr", options.bgr, "That model takes blue first")->needs(guard);
}

/// The methods that take a setting, each with its default, such as "iwmf-diff 0.08, iwmf 0.4".
inline std::string defaults_of(std::string_view setting, const std::vector<iwmf::MethodInfo>& methods) {
  std::vector<std::string> defaults;
  for (const iwmf::MethodInfo& method : methods) {
    for (const iwmf::SettingInfo& info : method.settings) {
      if (info.field.name != setting) continue;
      const char* const unset =
          info.type == iwmf::SettingType::list || setting == "size" ? "none" : "as the model says";
      defaults.push_back(join(method.name, ": ", info.usual ? iwmf::setting_text(*info.usual) : unset));
    }
  }
  return CLI::detail::join(defaults, ", ");
}

inline void add_setting(CLI::App& app, const iwmf::SettingInfo& info, const std::string& defaults,
                        iwmf::SettingTexts& given) {
  const iwmf::Field& field = info.field;
  const std::string names = flag_for(field.name) + (field.alias.empty() ? "" : join(",--", field.alias));
  const auto take = [&given, name = field.name](const std::string& text) { given.emplace_back(name, text); };
  CLI::Option* option = app.add_option_function<std::string>(names, take, join(field.help, "\n(", defaults, ')'));
  option->type_name(info.choices.empty() ? "N" : CLI::detail::join(info.choices, "|"));
  if (info.type == iwmf::SettingType::list) option->type_name("N,N,...")->join(',');
}

inline void add_method_options(CLI::App& app, MethodOptions& options) {
  app.option_defaults()->group("Method");
  const std::vector<iwmf::MethodInfo> methods = iwmf::methods();
  std::string list;
  for (const iwmf::MethodInfo& method : methods) list += join('\n', method.name, ": ", method.help);

  options.request.spell = flag_for;
  const std::string what =
      join("The defence (default: ", methods.front().name, "); a list such as iwmf,diffpure chains them");
  add_text(app, "--method", "NAME", what + list, options.request.method)->join(',');
  const std::string presets = CLI::detail::join(iwmf::preset_names, ", ");
  add_text(app, "--preset", "NAME", "Settings to start from, by default the first: " + presets, options.request.preset);
  add_text(app, "--model", "NAME", "builtin (the default), a folder, a checkpoint, a .onnx file or a Hugging Face name",
           options.model.name);

  app.option_defaults()->group("Settings, with each method's default");
  std::set<std::string_view> added;
  for (const iwmf::MethodInfo& method : methods) {
    for (const iwmf::SettingInfo& info : method.settings) {
      if (!added.insert(info.field.name).second) continue;
      add_setting(app, info, defaults_of(info.field.name, methods), options.request.settings);
    }
  }
  add_model_flags(app, options.model);
  add_device_flags(app, options.model);
  add_guard_flags(app, options.guard);
  app.callback([&app, &model = options.model] {
    if (model.side) model.load.size = iwmf::Size{*model.side, *model.side};
    for (const CLI::Option* option : app.parse_order()) {
      model.given[option->get_group()] = model.given[option->get_name()] = option->get_name();
    }
  });
}

}  // namespace purify
