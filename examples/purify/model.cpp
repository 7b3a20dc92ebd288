#include "model.hpp"

#include <iwmf/io/models.hpp>

#include "batching.hpp"
#include "hub.hpp"
#include "runtimes.hpp"

namespace purify {
namespace {

/// The library's advice names a field of LoadOptions, which is a flag here.
std::string with_flag_names(std::string message) {
  for (const std::string_view field :
       {"config", "groups", "head_width", "heads", "up_heads", "layout", "new_attention_order", "prefix", "variant"}) {
    const std::string phrase = join("the option ", field);
    std::string flag = join("--model-", field);
    std::replace(flag.begin(), flag.end(), '_', '-');
    if (const std::size_t at = message.rfind(phrase); at != std::string::npos) message.replace(at, phrase.size(), flag);
  }
  return message;
}

iwmf::AnyNetwork<float> open_network(const iwmf::Models<float>& models, const ModelOptions& options) {
  const std::string name = options.path();
  const bool native = options.device == "cpu";
  if (options.is_builtin()) return native ? models.network() : open_torch_network(std::nullopt, options);
  if (options.is_onnx()) return models.network();
  const auto path = is_hub_name(name) ? fetch_model(name, options.load.variant) : std::filesystem::path(name);
  return native ? iwmf::load_unet(path, options.load) : open_torch_network(path, options);
}

}  // namespace

bool ModelOptions::is_builtin() const { return iwmf::is_builtin_model(path()); }
bool ModelOptions::is_onnx() const { return iwmf::is_onnx_model(path()); }

iwmf::Models<float> open_models(iwmf::ModelNeed need, const ModelOptions& options) {
  iwmf::Models<float> models = iwmf::open_models(need, options.path(), options.load);
  add_onnx(models, need, options);
  if (need != iwmf::ModelNeed::network) return models;
  models.network = [models, options]() -> iwmf::AnyNetwork<float> {
    try {
      iwmf::AnyNetwork<float> network = open_network(models, options);
      if (options.images_together() > 1) return BatchingNetwork(network, options.images_together());
      return network;
    } catch (const iwmf::Error& error) {
      throw iwmf::Error(iwmf::ErrorKind::bad_model, with_flag_names(error.what()));
    }
  };
  return models;
}

}  // namespace purify
