#include <iwmf/io/guarded_onnx.hpp>
#include <iwmf/io/onnx_models.hpp>

#include "../console/launcher.hpp"
#include "../model.hpp"

namespace purify {

void add_onnx(iwmf::Models<float>& models, iwmf::ModelNeed need, const ModelOptions& options) {
  iwmf::OnnxRuntimeOptions runtime{.provider = options.provider.value_or(options.on_gpu() ? "cuda" : "cpu"),
                                   .threads = options.load.threads};
  for (const std::string& option : options.provider_options) {
    const std::size_t equals = option.find('=');
    runtime.provider_options[option.substr(0, equals)] = option.substr(equals + 1);
  }
  if (options.on_gpu()) {
    runtime.provider_options.emplace("device_id", std::to_string(options.gpu(visible_gpus())));
  }
  iwmf::OnnxLoadOptions load{runtime, options.load.schedule, options.load.prediction, options.load.size};
  if (options.channels_last) {
    load.layout = *options.channels_last ? iwmf::OnnxLayout::channels_last : iwmf::OnnxLayout::channels_first;
  }
  iwmf::add_onnx(models, need, options.path(), load);
}

iwmf::GuardedModel open_guarded_model(const GuardOptions& options, std::size_t threads) {
  return iwmf::OnnxModel(options.model.value(),
                         {options.mean, options.std, options.bgr, {.threads = threads}, options.scale});
}

}  // namespace purify
