#pragma once
// What the command line says about models, and the runtimes that open them.

#include <iwmf/guard/model.hpp>
#include <iwmf/io/checkpoint/options.hpp>
#include <iwmf/methods/models.hpp>
#include <map>

#include "text.hpp"

namespace purify {

// Groups of the help. Their flags are refused with any other kind of model.
inline constexpr const char* checkpoint_flags = "With a checkpoint as --model";
inline constexpr const char* file_flags = "With a checkpoint or a .onnx file as --model";

struct ModelOptions {
  std::optional<std::string> name;  ///< The built-in network if unset.
  iwmf::LoadOptions load;
  std::optional<std::size_t> side;
  std::optional<bool> channels_last;
  std::map<std::string, std::string> given;  ///< The flags that were given, by their names and by their groups.

  std::string device = "cpu";
  std::size_t local_rank = 0;  ///< Under --shard auto.
  std::optional<std::string> provider;
  std::vector<std::string> provider_options;  ///< KEY=VALUE
  std::optional<std::size_t> batch;

  [[nodiscard]] std::string path() const { return name.value_or("builtin"); }
  [[nodiscard]] bool on_gpu() const { return device.starts_with("cuda"); }

  /// The N of cuda:N, or else this rank's turn among the GPUs that it sees. A launcher may show it only its own.
  [[nodiscard]] std::size_t gpu(std::size_t visible) const {
    return device.starts_with("cuda:") ? std::stoul(device.substr(5)) : local_rank % std::max<std::size_t>(visible, 1);
  }

  /// How many images go to the network together; 1 if each worker calls it for itself.
  [[nodiscard]] std::size_t images_together() const { return batch.value_or(on_gpu() ? 16 : device == "cpu" ? 1 : 4); }
};

/// The user's own model, which screens the images.
struct GuardOptions {
  std::optional<std::string> model;
  std::string calibration;
  std::array<float, 3> mean{0, 0, 0}, std{1, 1, 1};
  float scale = 1;
  bool bgr = false;
};

// These need ONNX Runtime or LibTorch. A build without one throws an Error that says how to add it.

void add_onnx(iwmf::Models<float>& models, iwmf::ModelNeed need, const ModelOptions& options);

iwmf::GuardedModel open_guarded_model(const GuardOptions& options, std::size_t threads);

/// The built-in network, unless there is a path.
iwmf::AnyNetwork<float> open_torch_network(const std::optional<std::filesystem::path>& path,
                                           const ModelOptions& options);

}  // namespace purify
