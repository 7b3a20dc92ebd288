#include "methods.hpp"

#include <iwmf/io/calibration.hpp>
#include <iwmf/io/method_json.hpp>

#include "model_flags.hpp"
#include "runtimes.hpp"

namespace purify {
namespace {

std::string flag_for(std::string_view name) {
  std::string flag = join("--", name);
  std::replace(flag.begin(), flag.end(), '_', '-');
  return flag;
}

/// The methods that take a setting, each with its default, such as "iwmf-diff 0.08, iwmf 0.4".
std::string defaults_of(std::string_view setting, const std::vector<iwmf::MethodInfo>& methods) {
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

void add_setting(CLI::App& app, const iwmf::SettingInfo& info, const std::string& defaults, iwmf::SettingTexts& given) {
  const iwmf::Field& field = info.field;
  const std::string names = flag_for(field.name) + (field.alias.empty() ? "" : join(",--", field.alias));
  const auto take = [&given, name = field.name](const std::string& text) { given.emplace_back(name, text); };
  CLI::Option* option = app.add_option_function<std::string>(names, take, join(field.help, "\n(", defaults, ')'));
  option->type_name(info.choices.empty() ? "N" : CLI::detail::join(info.choices, "|"));
  if (info.type == iwmf::SettingType::list) option->type_name("N,N,...")->join(',');
}

/// An ignored flag would leave the user with another defence than they believe.
void refuse_unused_flags(const ModelOptions& model, iwmf::ModelNeed model_need, bool onnx) {
  const bool network = model_need == iwmf::ModelNeed::network;
  const bool unet = network && !onnx;
  const auto need = [&](bool met, const char* what, std::initializer_list<const char*> flags) {
    for (const char* flag : flags) {
      if (!met && model.given.contains(flag)) wrong_usage(model.given.at(flag), " needs ", what);
    }
  };
  need(unet && !model.is_builtin(), "--model with a checkpoint", {checkpoint_flags});
  need(network && !model.is_builtin(), "--model with a checkpoint or a .onnx file", {file_flags});
  need(network && onnx, "--model with a .onnx file", {"--model-layout"});
  need(onnx, "a model in ONNX", {"--provider", "--provider-option"});
  need(unet, "a method that runs a U-Net", {"--any-size", "--precision"});
  need(unet || model.device == "cpu" || (onnx && model.on_gpu()), "a model that can run there", {"--device"});
  const bool native = model.device == "cpu", int16 = model.load.precision == iwmf::Precision::int16;
  need(!int16 || native, "--device cpu, to be int16", {"--precision"});
  need(int16 || !native || model.load.precision == iwmf::Precision::float32,
       "--device cuda or torch-cpu, to be bfloat16 or float16; the cpu has int16", {"--precision"});
  need(network && (onnx || model.device != "cpu"), "a score network in ONNX or on a --device", {"--batch"});
}

iwmf::Method<float> make_method(const MethodOptions& options, iwmf::ModelNeed need) {
  if (need == iwmf::ModelNeed::none && options.model.name) {
    wrong_usage("--model is not used by --method ", options.request.method);
  }
  const bool folder = need == iwmf::ModelNeed::folder;
  refuse_unused_flags(options.model, need, folder || options.model.is_onnx());
  iwmf::Models<float> models = open_models(need, options.model);

  // Whether a folder's ONNX files are used shows only when the method asks for them.
  bool onnx = false;
  const auto noting = [&](auto open) {
    return [&onnx, open](const auto&... settings) { return onnx = true, open(settings...); };
  };
  models.avae = noting(models.avae);
  models.pin_agent = noting(models.pin_agent);
  iwmf::Method<float> method = iwmf::make_method(options.request, models);
  if (folder) refuse_unused_flags(options.model, need, onnx);
  return method;
}

}  // namespace

void add_method_options(CLI::App& app, MethodOptions& options) {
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

Method open_method(const MethodOptions& options) {
  const ModelOptions& model = options.model;
  const iwmf::ModelNeed need = iwmf::check_request(options.request);
  Method method{make_method(options, need), need == iwmf::ModelNeed::network ? model.images_together() : 1};
  method.record = iwmf::settings_json(method);
  if (need != iwmf::ModelNeed::none) method.record["model"] = model.path();
  if (model.device != "cpu") method.record["device"] = model.device;
  if (model.given.contains("--precision")) method.record["precision"] = name_of(model.load.precision);
  if (options.guard.model) {
    const iwmf::GuardedModel guarded = open_guarded_model(options.guard, model.load.threads);
    const iwmf::Calibration calibration = iwmf::load_calibration(options.guard.calibration);
    const iwmf::Method<float>& plain = method;
    iwmf::io::naming(options.guard.calibration, [&] { method.guard.emplace(guarded, plain, calibration); });
  }
  return method;
}

}  // namespace purify
