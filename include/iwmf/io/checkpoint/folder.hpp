#pragma once
// Where diffusers keeps the files of a model.

#include <iwmf/io/checkpoint/json.hpp>

namespace iwmf::detail::checkpoint {

/// What a folder holds, on disk or on a server.
using FileNames = std::set<std::string>;

/// A link to nowhere is listed too, so that the error names it.
inline FileNames list_folder(const fs::path& folder) {
  FileNames names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    const std::u8string name = entry->path().filename().u8string();
    names.emplace(name.begin(), name.end());
  }
  return names;
}

/// The names of those paths that lie in a folder itself. `folder` is empty, or ends in a slash.
inline FileNames names_in(const FileNames& paths, const std::string& folder) {
  FileNames names;
  for (const std::string& path : paths) {
    if (path.starts_with(folder) && path.find('/', folder.size()) == std::string::npos) {
      names.insert(path.substr(folder.size()));
    }
  }
  return names;
}

/// The file that holds a variant's weights or lists its shards, under each name that it can have, best first.
inline std::vector<std::string> weight_file_names(const std::string& variant) {
  const std::string dotted = variant.empty() ? "" : "." + variant;
  std::vector<std::string> names;
  for (const char* format : {".safetensors", ".bin"}) {
    names.push_back(join("diffusion_pytorch_model", dotted, format));
    names.push_back(join("diffusion_pytorch_model", format, ".index", dotted, ".json"));
  }
  names.push_back(join("model", dotted, ".flashpack"));
  return names;
}

inline std::optional<std::string> find_variant(const FileNames& files, const std::string& variant) {
  for (const std::string& name : weight_file_names(variant)) {
    if (files.contains(name)) return name;
  }
  return std::nullopt;
}

/// The plain weights are the variant "".
inline std::set<std::string> list_variants(const FileNames& files) {
  std::set<std::string> variants;
  for (const std::string& pattern : weight_file_names("*")) {
    const std::string before = pattern.substr(0, pattern.find('*'));
    const std::string after = pattern.substr(before.size() + 1);
    for (const std::string& name : files) {
      if (name.size() < pattern.size() || !name.starts_with(before) || !name.ends_with(after)) continue;
      const std::string variant = name.substr(before.size(), name.size() - before.size() - after.size());
      if (variant.find("-of-") == std::string::npos) variants.insert(variant);  // else it is a shard
    }
  }
  if (find_variant(files, "")) variants.insert("");
  return variants;
}

/// Without a variant asked for: the plain weights, or else the only variant that there is.
inline std::string choose_weights(const FileNames& files, const std::string& variant) {
  if (variant.find_first_of("/\\") != std::string::npos) fail("a variant is a name like fp16, not ", excerpt(variant));
  if (const auto name = find_variant(files, variant)) return *name;
  const std::set<std::string> variants = list_variants(files);
  if (variants.empty()) {
    fail("there are no diffusers weights: no diffusion_pytorch_model.safetensors or .bin, and no index of shards");
  }
  if (!variant.empty()) fail("there is no variant \"", excerpt(variant), "\", only ", quoted_list(variants));
  if (const auto name = find_variant(files, *variants.begin()); name && variants.size() == 1) return *name;
  fail("the weights have the variants ", quoted_list(variants), "; choose one with the option variant");
}

inline bool is_shard_index(const fs::path& path) {
  return io::lower_extension(path) == ".json" && io::path_text(path.filename()).find(".index") != std::string::npos;
}

/// The files that an index of shards names. They must be beside it.
inline FileNames shard_names(const Json& index) {
  const Json map = Fields(index).get("weight_map");
  if (!map.is_object() || map.empty()) fail("the index of shards has no weight_map");
  FileNames names;
  for (const Json& shard : map) {
    const std::string name = shard.is_string() ? shard.get<std::string>() : "";
    if (name.empty() || name[0] == '.' || name.find_first_of(std::string_view("/\\:\0", 4)) != std::string::npos) {
      refuse_value("a shard's name", shard, "the name of a file in the same folder");
    }
    names.insert(name);
  }
  return names;
}

/// A latent model's U-Net has the same class as a pixel model's, and would load and give nonsense.
inline void check_pipeline(const Json& model_index) {
  for (const char* part : {"vae", "vqvae", "movq"}) {
    if (model_index.contains(part)) {
      fail("this is another kind of model: a latent diffusion pipeline (it has a ", part, "), not one on pixels");
    }
  }
}

/// Whether the U-Net is in unet/, given the files at the top and in there. Some repositories have parts of both.
inline bool uses_unet_folder(const FileNames& top, const FileNames& inner) {
  return !inner.empty() && (!top.contains("config.json") || !list_variants(inner).empty());
}

inline fs::path folder_of(const fs::path& file) { return file.has_parent_path() ? file.parent_path() : "."; }

inline fs::path find_unet_folder(const fs::path& folder) {
  return uses_unet_folder(list_folder(folder), list_folder(folder / "unet")) ? folder / "unet" : folder;
}

/// The folder with model_index.json and scheduler/: the one above, if this is a part of a pipeline.
inline fs::path find_pipeline_folder(const fs::path& unet_folder) {
  std::error_code ignored;
  fs::path folder = fs::absolute(unet_folder, ignored).lexically_normal();
  if (!folder.has_filename()) folder = folder.parent_path();
  if (!io::path_text(folder.filename()).starts_with("unet")) return unet_folder;
  const fs::path above = folder.parent_path();
  return is_file(above / "model_index.json") || is_folder(above / "scheduler") ? above : unet_folder;
}

inline std::optional<fs::path> find_scheduler_config(const fs::path& unet_folder) {
  const fs::path pipeline = find_pipeline_folder(unet_folder);
  for (const fs::path& folder : {unet_folder, pipeline / "scheduler", pipeline}) {
    if (is_present(folder / "scheduler_config.json")) return folder / "scheduler_config.json";
  }
  return std::nullopt;
}

}  // namespace iwmf::detail::checkpoint
