#pragma once
// Picks the network out of a file's tensors, which may hold several under prefixes, and an optimiser's state.

#include <iwmf/io/checkpoint/layer_names.hpp>

namespace iwmf::detail::checkpoint {

struct StateDict {
  Naming naming = Naming::diffusers;
  std::string prefix;   ///< Empty, or ends in a dot.
  TensorIndex tensors;  ///< By their names after the prefix.
};

inline bool any_name_has(const TensorIndex& tensors, std::string_view text) {
  return std::any_of(tensors.begin(), tensors.end(),
                     [&](const auto& entry) { return entry.first.find(text) != std::string::npos; });
}

/// Several of these share their U-Net's names, and would load and give nonsense.
inline void refuse_known_other_kinds(const TensorIndex& tensors) {
  static constexpr std::string_view kinds[][2] = {
      {"all_modules.0.W", "Score SDE's NCSN++; of that code's networks, only DDPM++ is"},
      {".Conv2d_0.", "Score SDE's NCSN++; of that code's networks, only DDPM++ is"},
      {"transformer_blocks.", "a network with transformer blocks, such as Stable Diffusion's"},
      {"first_stage_model.", "a latent diffusion model"},
      {"out.2.qkv_proj.", "guided-diffusion's classifier"},
      {"label_emb.", "a class-conditional network"},
      {"class_embedding.", "a class-conditional network"}};
  for (const auto& kind : kinds) {
    if (any_name_has(tensors, kind[0])) fail("this is another kind of model, which is not supported: ", kind[1]);
  }
}

/// Each U-Net's prefix, with no dot at its end. The first layer of the time embedding gives a U-Net away.
inline std::map<std::string, Naming> find_networks(const TensorIndex& tensors) {
  std::map<std::string, Naming> networks;
  for (const Naming naming : {Naming::diffusers, Naming::ddpm, Naming::guided, Naming::score_sde}) {
    for (const char* kind : {".weight", ".bias"}) {
      const std::string ending = join('.', renamed_part(naming, "time_embedding.linear_1"), kind);
      for (const auto& entry : tensors) {
        const std::string& name = entry.first;
        if (name == ending.substr(1)) networks[""] = naming;
        if (name.ends_with(ending)) networks[name.substr(0, name.size() - ending.size())] = naming;
      }
    }
  }
  return networks;
}

/// Higher for a prefix that is more likely to hold the moving average of the weights, which samples better: first by
/// its words, and then by its place in a list, where the DDIM code saves the average last.
inline std::pair<int, long> average_rank(const std::string& prefix) {
  std::string words = io::lower_case(prefix);
  std::replace_if(
      words.begin(), words.end(), [](char letter) { return letter < 'a' || letter > 'z'; }, '.');
  int rank = 0;
  for (std::string_view rest = words; !rest.empty();) {
    const std::string_view word = take_word(rest);
    if (word == "ema" || word == "shadow" || word.starts_with("average")) rank += 1;
    if (word == "non" || word == "no" || word == "online") rank -= 2;
  }
  return {rank, std::strtol(prefix.c_str(), nullptr, 10)};
}

inline std::string choose_network(const std::map<std::string, Naming>& networks,
                                  const std::optional<std::string>& wanted) {
  if (wanted && networks.contains(*wanted)) return *wanted;
  std::vector<std::string> all;
  std::vector<std::string> best;
  for (const auto& network : networks) {
    const std::string& prefix = all.emplace_back(network.first);
    if (wanted && !(prefix + ".").starts_with(wanted->ends_with('.') ? *wanted : *wanted + ".")) continue;
    if (!best.empty() && average_rank(prefix) > average_rank(best[0])) best.clear();
    if (best.empty() || average_rank(prefix) == average_rank(best[0])) best.push_back(prefix);
  }
  if (best.empty())
    fail("no network has the prefix \"", excerpt(wanted.value_or("")), "\"; the file has ", quoted_list(all));
  if (best.size() > 1)
    fail("the file has several networks, ", quoted_list(best), "; choose one with the option prefix");
  return best[0];
}

/// `name` is what follows "all_modules.", such as "12.Conv_0.bias".
inline std::array<std::ptrdiff_t, 3> place_among_parameters(const std::string& name) {
  static constexpr std::string_view parts[] = {"GroupNorm_0", "Conv_0", "Dense_0", "GroupNorm_1", "Conv_1",
                                               "Conv_2",      "NIN_0",  "NIN_1",   "NIN_2",       "NIN_3"};
  std::string_view rest = name;
  take_word(rest);
  const auto part = std::find(std::begin(parts), std::end(parts), take_word(rest)) - std::begin(parts);
  return {std::strtol(name.c_str(), nullptr, 10), part, name.ends_with(".bias") || name.ends_with(".b") ? 1 : 0};
}

/// Score SDE saves the moving average of its weights as a bare list, in the order of PyTorch's parameters().
/// This adds that list as a network with the prefix "ema", under the names of the network beside it.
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

inline StateDict select_state_dict(const TensorIndex& stored, const std::optional<std::string>& wanted) {
  if (stored.empty()) fail("the file holds no tensors");
  refuse_known_other_kinds(stored);
  const TensorIndex tensors = with_average_named(stored);
  const auto networks = find_networks(tensors);
  if (networks.empty()) {
    fail("this is another kind of model: its tensors, such as ", excerpt(tensors.begin()->first),
         ", are not named as in a U-Net of diffusers, DDPM, guided-diffusion or Score SDE");
  }
  const std::string chosen = choose_network(networks, wanted);
  StateDict state{networks.at(chosen), chosen.empty() ? "" : chosen + ".", {}};
  for (const auto& entry : tensors) {
    if (!entry.first.starts_with(state.prefix)) continue;
    const std::string name = entry.first.substr(state.prefix.size());
    if (is_network_tensor(name)) state.tensors.emplace(name, entry.second);
  }
  if (state.naming == Naming::diffusers && any_name_has(state.tensors, ".proj_attn."))
    state.naming = Naming::old_diffusers;
  return state;
}

}  // namespace iwmf::detail::checkpoint
