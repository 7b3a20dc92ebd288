#pragma once

#include <cstdint>
#include <filesystem>
#include <iwmf/core/instruction_set.hpp>
#include <iwmf/diffusion/score_network.hpp>
#include <iwmf/networks/precision.hpp>
#include <optional>
#include <string>

namespace iwmf {

/// What is set here replaces what the checkpoint says, or what is assumed for one that does not say.
struct LoadOptions {
  std::optional<InstructionSet> instruction_set{};  ///< By default the fastest that the processor has.
  std::size_t threads = 0;                          ///< For packing the weights; 0 for all the CPUs.
  std::optional<Size> size{};                       ///< Fixes the input size, in place of the config's sample_size.
  bool any_size = false;                            ///< Runs at each image's own size, whatever the config says.

  std::string variant{};                ///< In a diffusers folder, such as "fp16".
  std::optional<std::string> prefix{};  ///< Which network of a training checkpoint, such as "ema"; by default the EMA.
  std::filesystem::path config{};       ///< A diffusers config.json to use with the weights.

  std::optional<std::size_t> groups{};      ///< Of group normalisation.
  std::optional<std::size_t> head_width{};  ///< Channels of one attention head; 0 for a single head.
  bool new_attention_order = false;         ///< guided-diffusion's use_new_attention_order.
  std::optional<Schedule> schedule{};       ///< The schedule that the network was trained on.
  std::optional<PredictionType> prediction{};

  std::uint64_t max_parameters = 2'000'000'000;  ///< A larger network is refused before any of it is read.

  std::optional<std::size_t> heads{};     ///< Heads of every attention layer, in place of head_width: num_heads.
  std::optional<std::size_t> up_heads{};  ///< Another count for the way up: guided-diffusion's num_heads_upsample.

  Precision precision = Precision::float32;  ///< Of the native kernels: float32, or the faster and less exact int16.
};

}  // namespace iwmf
