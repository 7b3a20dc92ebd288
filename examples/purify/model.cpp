#include "model.hpp"

#include <iwmf/io/checkpoint.hpp>
#include <iwmf/networks/builtin.hpp>

#include "hub.hpp"

namespace purify {

iwmf::AnyNetwork<float> open_model(const ModelOptions& options, std::size_t threads) {
  const std::string name = options.name.value_or("builtin");
  if (name == "builtin") return iwmf::builtin_network({.threads = threads});
  std::error_code unreadable;
  const bool from_hub = !std::filesystem::exists(name, unreadable) && is_hub_name(name);
  iwmf::LoadOptions load;
  load.threads = threads;
  load.any_size = options.any_size;
  return iwmf::load_unet(from_hub ? fetch_model(name) : std::filesystem::path(name), load);
}

}  // namespace purify
