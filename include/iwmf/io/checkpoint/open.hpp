#pragma once
// From a path to an architecture and its weights, for any backend.

#include <iwmf/io/checkpoint/configs.hpp>
#include <iwmf/io/checkpoint/formats.hpp>
#include <iwmf/io/checkpoint/inferred_config.hpp>

namespace iwmf::detail {

/// A network whose weights are still in their file.
struct Checkpoint {
  UnetConfig config;
  checkpoint::Weights weights;
  std::filesystem::path file;
  bool new_attention_order = false;

  /// Returns `make(config, reader)`, which must read every tensor.
  template <class Make>
  auto build(const Make& make) const {
    const auto read = [&] {
      checkpoint::NamedReader reader(weights, config, new_attention_order);
      auto network = make(config, WeightReader(std::ref(reader)));
      reader.check_all_used();
      return network;
    };
    return blaming_the_model([&] { return io::naming(file, read); });
  }
};

namespace checkpoint {

/// A config.json, and what the pipeline round it adds.
inline UnetConfig read_config(const fs::path& file, const fs::path& weights_folder, const LoadOptions& options) {
  if (const fs::path index = find_pipeline_folder(weights_folder) / "model_index.json"; is_file(index)) {
    io::naming(index, [&] { check_pipeline(read_json_file(index)); });
  }
  UnetConfig config = io::naming(file, [&] { return parse_unet_config(read_json_file(file)); });
  std::optional<fs::path> scheduler = find_scheduler_config(folder_of(file));
  if (!scheduler) scheduler = find_scheduler_config(weights_folder);
  if (scheduler) io::naming(*scheduler, [&] { apply_scheduler_config(read_json_file(*scheduler), options, config); });
  return config;
}

inline Weights open_weights(const fs::path& file, const LoadOptions& options) {
  const TensorIndex tensors = index_weights(file);
  return io::naming(file, [&] { return Weights(select_state_dict(tensors, options.prefix), options.max_parameters); });
}

inline Checkpoint open_folder(const fs::path& path, const LoadOptions& options) {
  const fs::path folder = find_unet_folder(path);
  const fs::path config_file = options.config.empty() ? folder / "config.json" : options.config;
  if (options.config.empty() && !is_present(config_file)) {
    std::error_code error;
    if (const fs::directory_iterator first(folder, error); error) {
      fail(io::path_text(folder), ": cannot open the folder: ", error.message());
    }
    fail(io::path_text(folder), ": the folder has no config.json; for a bare checkpoint give the file itself");
  }
  UnetConfig config = read_config(config_file, folder, options);
  const fs::path file =
      folder / path_of(io::naming(folder, [&] { return choose_weights(list_folder(folder), options.variant); }));
  return {std::move(config), open_weights(file, options), file};
}

inline Checkpoint open_file(const fs::path& file, const LoadOptions& options) {
  Weights weights = open_weights(file, options);
  if (!options.variant.empty()) fail(io::path_text(file), ": a variant can be chosen only in a folder");
  const fs::path folder = folder_of(file);
  // Beside weights with other names, a config.json belongs to something else.
  const bool diffusers = weights.naming() == Naming::diffusers || weights.naming() == Naming::old_diffusers;
  fs::path config_file = options.config;
  if (config_file.empty() && diffusers && is_present(folder / "config.json")) config_file = folder / "config.json";
  UnetConfig config = config_file.empty() ? io::naming(file, [&] { return infer_config(weights, options); })
                                          : read_config(config_file, folder, options);
  return {std::move(config), std::move(weights), file};
}

inline void apply_options(const LoadOptions& options, Checkpoint& opened) {
  UnetConfig& config = opened.config;
  if (options.new_attention_order && opened.weights.naming() != Naming::guided) {
    fail("the option new_attention_order is only for guided-diffusion's checkpoints");
  }
  opened.new_attention_order = options.new_attention_order;
  if (options.groups && config.mid_attention_groups == config.groups) config.mid_attention_groups = *options.groups;
  config.groups = options.groups.value_or(config.groups);
  if (options.heads && options.head_width) fail("give the option heads or the option head_width, not both");
  if (options.up_heads && !options.heads) fail("the option up_heads needs the option heads");
  if (options.heads == 0U || options.up_heads == 0U) fail("a count of attention heads must be at least 1");
  config.head_width = options.head_width.value_or(config.head_width);
  config.heads = options.heads.value_or(0);
  config.up_heads = options.up_heads.value_or(config.heads);
  config.schedule = options.schedule.value_or(config.schedule);
  config.prediction = options.prediction.value_or(config.prediction);
  check_config(config);
}

}  // namespace checkpoint

inline Checkpoint open_checkpoint(const std::filesystem::path& path, const LoadOptions& options = {}) {
  return blaming_the_model([&] {
    if (path.empty()) fail("the model's path is empty");
    Checkpoint opened =
        checkpoint::is_folder(path) ? checkpoint::open_folder(path, options) : checkpoint::open_file(path, options);
    io::naming(path, [&] { checkpoint::apply_options(options, opened); });
    return opened;
  });
}

}  // namespace iwmf::detail
