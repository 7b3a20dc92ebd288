#include "model.hpp"

#include <iwmf/io/checkpoint.hpp>
#include <iwmf/networks/builtin.hpp>

#include "batching.hpp"
#include "hub.hpp"
#include "runtimes.hpp"

namespace purify {
namespace {

/// The library's advice names a field of LoadOptions, which is a flag here.
std::string with_flag_names(std::string message) {
  for (const std::string_view field :
       {"config", "groups", "head_width", "layout", "new_attention_order", "prefix", "variant"}) {
    const std::string phrase = join("the option ", field);
    std::string flag = join("--model-", field);
    std::replace(flag.begin(), flag.end(), '_', '-');
    if (const std::size_t at = message.rfind(phrase); at != std::string::npos) message.replace(at, phrase.size(), flag);
  }
  return message;
}

iwmf::AnyNetwork<float> open_network(const ModelOptions& options) {
  const std::string name = options.name.value_or("");
  const bool native = options.device == "cpu";
  if (options.is_builtin() && !native) return open_torch_network(std::nullopt, options);
  if (options.is_builtin()) return iwmf::builtin_network({.threads = options.load.threads});
  if (options.is_onnx()) return open_onnx_network(name, options);
  const auto path = is_hub_name(name) ? fetch_model(name, options.load.variant) : std::filesystem::path(name);
  return native ? iwmf::load_unet(path, options.load) : open_torch_network(path, options);
}

}  // namespace

bool ModelOptions::is_onnx() const {
  const std::filesystem::path path = name.value_or("");
  return iwmf::detail::io::lower_extension(path) == ".onnx" && !iwmf::detail::checkpoint::is_folder(path);
}

iwmf::AnyNetwork<float> open_model(const ModelOptions& options) try {
  iwmf::AnyNetwork<float> network = open_network(options);
  if (options.images_together() > 1) return BatchingNetwork(network, options.images_together());
  return network;
} catch (const iwmf::Error& error) {
  throw iwmf::Error(iwmf::ErrorKind::bad_model, with_flag_names(error.what()));
}

}  // namespace purify
