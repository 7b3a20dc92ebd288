#include <iwmf/io/autoencoders.hpp>
#include <iwmf/io/onnx.hpp>

#include "../runtimes.hpp"

namespace purify {
namespace {

iwmf::OnnxRuntimeOptions runtime_options(const ModelOptions& options) {
  iwmf::OnnxRuntimeOptions runtime{.provider = options.provider.value_or(options.on_gpu() ? "cuda" : "cpu"),
                                   .threads = options.load.threads};
  for (const std::string& option : options.provider_options) {
    const std::size_t equals = option.find('=');
    runtime.provider_options[option.substr(0, equals)] = option.substr(equals + 1);
  }
  if (options.on_gpu()) {
    runtime.provider_options.emplace("device_id", std::to_string(options.gpu().value_or(options.local_rank)));
  }
  return runtime;
}

}  // namespace

iwmf::AnyNetwork<float> open_onnx_network(const std::filesystem::path& file, const ModelOptions& options) {
  iwmf::OnnxLoadOptions load{runtime_options(options), options.load.schedule, options.load.prediction,
                             options.load.size};
  if (options.layout) {
    load.layout = options.layout == "nchw" ? iwmf::OnnxLayout::channels_first : iwmf::OnnxLayout::channels_last;
  }
  return iwmf::load_onnx(file, load);
}

iwmf::AnyPurifier<float> open_avae(const ModelOptions& options, int candidates) {
  const auto model = iwmf::load_avae(options.name.value_or(""), runtime_options(options));
  return iwmf::Avae(model, {.candidates = candidates, .shrink = model.shrink()});
}

iwmf::AnyPurifier<float> open_learned_pin(const ModelOptions& options) {
  const auto agent = iwmf::load_pin_agent(options.name.value_or(""), runtime_options(options));
  return iwmf::Pin(iwmf::load_eigenfaces(options.name.value_or("")), agent);
}

}  // namespace purify
