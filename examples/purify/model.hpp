#pragma once
// From --model and --device to a method's models.

#include <iwmf/io/checkpoint/options.hpp>
#include <iwmf/methods/models.hpp>
#include <map>

#include "text.hpp"

namespace purify {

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
  [[nodiscard]] bool is_builtin() const;
  [[nodiscard]] bool is_onnx() const;
  [[nodiscard]] bool on_gpu() const { return device.starts_with("cuda"); }

  /// The N of cuda:N.
  [[nodiscard]] std::optional<std::size_t> gpu() const {
    return device.starts_with("cuda:") ? std::optional(std::stoul(device.substr(5))) : std::nullopt;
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

iwmf::Models<float> open_models(iwmf::ModelNeed need, const ModelOptions& options);

}  // namespace purify
