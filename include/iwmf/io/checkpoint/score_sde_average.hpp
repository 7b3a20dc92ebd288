#pragma once
// Score SDE saves the moving average of its weights as a bare list, in the order of PyTorch's parameters().

#include <iwmf/io/checkpoint/layer_names.hpp>

namespace iwmf::detail::checkpoint {

/// `name` is what follows "all_modules.", such as "12.Conv_0.bias".
inline std::array<std::ptrdiff_t, 3> place_among_parameters(const std::string& name) {
  static constexpr std::string_view parts[] = {"GroupNorm_0", "Conv_0", "Dense_0", "GroupNorm_1", "Conv_1",
                                               "Conv_2",      "NIN_0",  "NIN_1",   "NIN_2",       "NIN_3"};
  std::string_view rest = name;
  take_word(rest);
  const auto part = std::find(std::begin(parts), std::end(parts), take_word(rest)) - std::begin(parts);
  return {std::strtol(name.c_str(), nullptr, 10), part, name.ends_with(".bias") || name.ends_with(".b") ? 1 : 0};
}

/// Adds that list as a network with the prefix "ema", under the names of the network beside it.
inline TensorIndex with_average_named(TensorIndex tensors) {
  constexpr std::string_view list = "ema.shadow_params.", modules = "all_modules.";
  std::multimap<std::array<std::ptrdiff_t, 3>, std::string> names;
  std::size_t averages = 0;
  for (const auto& entry : tensors) {
    if (entry.first.starts_with(list)) ++averages;
    if (const std::size_t at = entry.first.find(modules); at != std::string::npos) {
      names.emplace(place_among_parameters(entry.first.substr(at + modules.size())), entry.first.substr(at));
    }
  }
  if (averages == 0 || names.empty()) return tensors;
  std::size_t index = 0;
  for (const auto& entry : names) {
    const auto average = tensors.find(join(list, index++));
    if (averages != names.size() || average == tensors.end()) {
      fail("the file has ", averages, " averaged tensors in ema.shadow_params, for a network of ", names.size());
    }
    tensors.emplace("ema." + entry.second, average->second);
  }
  return tensors;
}

}  // namespace iwmf::detail::checkpoint
