#pragma once
// Where diffusers keeps the files of a model.

#include <iwmf/io/checkpoint/json.hpp>

namespace iwmf::detail::checkpoint {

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

inline std::optional<fs::path> find_variant(const fs::path& folder, const std::string& variant) {
  for (const std::string& name : weight_file_names(variant)) {
    // A link to nowhere counts, so that the error names it.
    std::error_code ignored;
    if (fs::exists(fs::symlink_status(folder / path_of(name), ignored))) return folder / path_of(name);
  }
  return std::nullopt;
}

/// The variants that a folder holds; the plain weights are the variant "".
inline std::set<std::string> list_variants(const fs::path& folder) {
  std::set<std::string> variants;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    const std::string name = io::path_text(entry->path().filename());
    for (const std::string& pattern : weight_file_names("*")) {
      const std::string before = pattern.substr(0, pattern.find('*'));
      const std::string after = pattern.substr(before.size() + 1);
      if (name.size() < pattern.size() || !name.starts_with(before) || !name.ends_with(after)) continue;
      const std::string variant = name.substr(before.size(), name.size() - before.size() - after.size());
      if (variant.find("-of-") == std::string::npos) variants.insert(variant);  // else it is a shard
    }
  }
  if (find_variant(folder, "")) variants.insert("");
  return variants;
}

template <class Names>
std::string quoted_list(const Names& names) {
  constexpr std::size_t most = 6;
  std::string text;
  std::size_t count = 0;
  for (const auto& name : names) {
    if (++count > most) return text + ", ...";
    text += join(count == 1 ? "\"" : ", \"", excerpt(name), '"');
  }
  return text;
}

/// Without a variant asked for: the plain weights, or else the only variant that there is.
inline fs::path find_weights(const fs::path& folder, const std::string& variant) {
  if (variant.find_first_of("/\\") != std::string::npos) fail("a variant is a name like fp16, not ", excerpt(variant));
  if (const auto path = find_variant(folder, variant)) return *path;
  const std::set<std::string> variants = list_variants(folder);
  if (variants.empty()) {
    fail("the folder has no weights: no diffusion_pytorch_model.safetensors or .bin, and no index of shards");
  }
  if (!variant.empty()) fail("the folder has no variant \"", excerpt(variant), "\", only ", quoted_list(variants));
  if (const auto path = find_variant(folder, *variants.begin()); path && variants.size() == 1) return *path;
  fail("the folder has the variants ", quoted_list(variants), "; give the file of one, or set LoadOptions::variant");
}

inline bool is_shard_index(const fs::path& path) {
  return io::lower_extension(path) == ".json" && io::path_text(path.filename()).find(".index") != std::string::npos;
}

/// The files that an index of shards names. They must be beside it.
inline std::set<std::string> shard_names(const Json& index) {
  const Json map = Fields(index).get("weight_map");
  if (!map.is_object() || map.empty()) fail("the index of shards has no weight_map");
  std::set<std::string> names;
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

/// The folder with the U-Net's config.json: a pipeline's unet/, or the folder itself.
inline fs::path find_unet_folder(const fs::path& folder) {
  const fs::path inner = folder / "unet";
  const bool flat = is_file(folder / "config.json");
  return is_folder(inner) && (!flat || !list_variants(inner).empty()) ? inner : folder;
}

/// The folder with model_index.json and scheduler/: the one above, if this is a part of a pipeline.
inline fs::path find_pipeline_folder(const fs::path& unet_folder) {
  std::error_code ignored;
  const fs::path folder = fs::weakly_canonical(fs::absolute(unet_folder, ignored), ignored);
  if (!io::path_text(folder.filename()).starts_with("unet")) return unet_folder;
  const fs::path above = folder.parent_path();
  return is_file(above / "model_index.json") || is_folder(above / "scheduler") ? above : unet_folder;
}

inline std::optional<fs::path> find_scheduler_config(const fs::path& unet_folder) {
  const fs::path pipeline = find_pipeline_folder(unet_folder);
  for (const fs::path& folder : {unet_folder, pipeline / "scheduler", pipeline}) {
    if (is_file(folder / "scheduler_config.json")) return folder / "scheduler_config.json";
  }
  return std::nullopt;
}

}  // namespace iwmf::detail::checkpoint
