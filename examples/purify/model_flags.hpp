#pragma once
// The flags that say what a model's file does not, and where the model runs.

#include "console/flags.hpp"
#include "model.hpp"

namespace purify {

// Groups of the help. Their flags are refused with any other kind of model.
inline constexpr const char* checkpoint_flags = "With a checkpoint as --model";
inline constexpr const char* file_flags = "With a checkpoint or a .onnx file as --model";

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

}  // namespace purify
