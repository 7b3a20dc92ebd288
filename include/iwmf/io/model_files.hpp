#pragma once
// Which files of a repository a model needs, for programs that download them. Adds nlohmann/json.

#include <functional>
#include <iwmf/io/checkpoint/configs.hpp>
#include <iwmf/io/checkpoint/folder.hpp>

namespace iwmf {

/// Calls `fetch` once for each file that load_unet() will read, and returns the folder to give it.
///
/// `files` are the repository's paths, such as "unet/config.json". `fetch` takes one, puts the file at that path
/// under one folder, and returns where it is. Configs come first, so that a model of another kind is refused before
/// its weights are fetched. What `fetch` throws passes through.
inline std::filesystem::path fetch_model_files(const std::vector<std::string>& files, const std::string& variant,
                                               const std::function<std::filesystem::path(const std::string&)>& fetch) {
  using namespace detail::checkpoint;
  const FileNames all(files.begin(), files.end());
  const auto read = [](const std::string& name, const std::filesystem::path& file, const auto& use) {
    return detail::blaming_the_model([&] { return io::naming(name, [&] { return use(read_json_file(file)); }); });
  };

  const bool pipeline = all.contains("model_index.json");
  if (pipeline) read("model_index.json", fetch("model_index.json"), check_pipeline);
  const std::string unet = uses_unet_folder(names_in(all, ""), names_in(all, "unet/")) ? "unet/" : "";
  if (!all.contains(unet + "config.json")) {
    detail::fail(ErrorKind::bad_model, "there is no config.json, so this is no diffusers model");
  }
  const std::filesystem::path config = fetch(unet + "config.json");
  read(unet + "config.json", config, parse_unet_config);

  // In the order of find_scheduler_config().
  for (const std::string& folder : {unet, std::string("scheduler/"), pipeline ? "" : unet}) {
    if (!all.contains(folder + "scheduler_config.json")) continue;
    fetch(folder + "scheduler_config.json");
    break;
  }

  const std::string weights =
      unet + detail::blaming_the_model([&] { return choose_weights(names_in(all, unet), variant); });
  const std::filesystem::path file = fetch(weights);
  if (is_shard_index(weights)) {
    for (const std::string& shard : read(weights, file, shard_names)) fetch(unet + shard);
  }
  return unet.empty() ? folder_of(config) : folder_of(config.parent_path());
}

}  // namespace iwmf
