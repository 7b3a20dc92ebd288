#include "model.hpp"

#include <iwmf/io/checkpoint.hpp>
#include <iwmf/networks/builtin.hpp>

#include "hub.hpp"

namespace purify {
namespace {

/// The library's advice names a field of LoadOptions, which is a flag here.
std::string with_flag_names(std::string message) {
  for (const std::string_view field : {"config", "groups", "head_width", "new_attention_order", "prefix", "variant"}) {
    const std::string phrase = iwmf::detail::join("the option ", field);
    std::string flag = iwmf::detail::join("--model-", field);
    std::replace(flag.begin(), flag.end(), '_', '-');
    if (const std::size_t at = message.rfind(phrase); at != std::string::npos) message.replace(at, phrase.size(), flag);
  }
  return message;
}

}  // namespace

iwmf::AnyNetwork<float> open_model(const ModelOptions& options, std::size_t threads) {
  const std::string name = options.name.value_or("builtin");
  if (name == "builtin") return iwmf::builtin_network({.threads = threads});
  iwmf::LoadOptions load = options.load;
  load.threads = threads;
  load.any_size = options.any_size;
  try {
    return iwmf::load_unet(is_hub_name(name) ? fetch_model(name, load.variant) : std::filesystem::path(name), load);
  } catch (const iwmf::Error& error) {
    throw iwmf::Error(with_flag_names(error.what()));
  }
}

}  // namespace purify
