#include "methods.hpp"

#include <iwmf/io/calibration.hpp>
#include <iwmf/io/method_json.hpp>
#include <iwmf/io/models.hpp>

#include "batching.hpp"
#include "hub.hpp"

namespace purify {
namespace {

/// An ignored flag would leave the user with another defence than they believe.
void refuse_unused_flags(const ModelOptions& model, iwmf::ModelNeed model_need, bool onnx) {
  const bool network = model_need == iwmf::ModelNeed::network;
  const bool unet = network && !onnx, builtin = iwmf::is_builtin_model(model.path());
  const auto need = [&](bool met, const char* what, std::initializer_list<const char*> flags) {
    for (const char* flag : flags) {
      if (!met && model.given.contains(flag)) wrong_usage(model.given.at(flag), " needs ", what);
    }
  };
  need(unet && !builtin, "--model with a checkpoint", {checkpoint_flags});
  need(network && !builtin, "--model with a checkpoint or a .onnx file", {file_flags});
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

/// `native` opens it on the library's own kernels, or in ONNX Runtime.
iwmf::AnyNetwork<float> open_network(const ModelOptions& options,
                                     const std::function<iwmf::AnyNetwork<float>()>& native) try {
  const std::string name = options.path();
  const bool torch = options.device != "cpu" && !iwmf::is_onnx_model(name);
  if (iwmf::is_builtin_model(name)) return torch ? open_torch_network(std::nullopt, options) : native();
  if (!is_hub_name(name)) return torch ? open_torch_network(name, options) : native();
  const std::filesystem::path folder = fetch_model(name, options.load.variant);
  return torch ? open_torch_network(folder, options) : iwmf::load_unet(folder, options.load);
} catch (const iwmf::Error& error) {
  std::string message = error.what();
  for (const char* field :
       {"config", "groups", "head_width", "heads", "up_heads", "layout", "new_attention_order", "prefix", "variant"}) {
    replace_last(message, join("the option ", field), flag_for(join("model_", field)));
  }
  throw iwmf::Error(iwmf::ErrorKind::bad_model, message);
}

iwmf::Method<float> make_method(const MethodOptions& options, iwmf::ModelNeed need) {
  if (need == iwmf::ModelNeed::none && options.model.name) {
    wrong_usage("--model is not used by --method ", options.request.method);
  }
  const bool folder = need == iwmf::ModelNeed::folder;
  refuse_unused_flags(options.model, need, folder || iwmf::is_onnx_model(options.model.path()));
  iwmf::Models<float> models = iwmf::open_models(need, options.model.path(), options.model.load);
  add_onnx(models, need, options.model);
  if (need == iwmf::ModelNeed::network) {
    models.network = [&model = options.model, native = models.network] {
      return in_batches(open_network(model, native), model.images_together());
    };
  }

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
