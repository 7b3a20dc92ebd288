#pragma once
// From a path to an architecture and its weights, for any backend.

#include <iwmf/io/checkpoint/folder.hpp>
#include <iwmf/io/checkpoint/safetensors.hpp>
#include <iwmf/io/checkpoint/scheduler_json.hpp>
#include <iwmf/io/checkpoint/unet_json.hpp>

namespace iwmf::detail {

struct Checkpoint {
  UnetConfig config;
  WeightReader reader;
  std::filesystem::path weights;

  template <class Make>
  auto build(const Make& make) const {
    return io::naming(weights, [&] { return make(config, reader); });
  }
};

inline Checkpoint open_checkpoint(const std::filesystem::path& path, const LoadOptions& options) {
  using namespace checkpoint;
  const fs::path folder = find_unet_folder(path);
  UnetConfig config = io::naming(folder, [&] { return parse_unet_config(read_json_file(folder / "config.json")); });
  if (const auto file = find_scheduler_config(folder)) {
    io::naming(*file, [&] { apply_scheduler_config(read_json_file(*file), options, config); });
  }
  const fs::path weights =
      io::naming(folder, [&] { return folder / path_of(choose_weights(list_folder(folder), options.variant)); });
  const TensorIndex index = io::naming(weights, [&] { return index_safetensors(std::make_shared<Source>(weights)); });
  const auto reader = [index](const std::string& name, const std::vector<std::size_t>& shape) {
    const auto found = index.find(name);
    if (found == index.end()) fail("the tensor ", name, " is missing");
    if (found->second.shape != Extents(shape.begin(), shape.end())) fail("the tensor ", name, " has the wrong shape");
    return read_values(found->second);
  };
  return {config, reader, weights};
}

}  // namespace iwmf::detail
