#pragma once
// From --model to a network.

#include <iwmf/diffusion/adapters.hpp>
#include <iwmf/io/checkpoint/options.hpp>
#include <optional>
#include <string>

namespace purify {

struct ModelOptions {
  std::optional<std::string> name;  ///< The built-in network if unset.
  std::string device = "cpu";
  bool any_size = false;
  iwmf::LoadOptions load;  ///< From the flags of model_flags.hpp.
};

iwmf::AnyNetwork<float> open_model(const ModelOptions& options, std::size_t threads);

}  // namespace purify
