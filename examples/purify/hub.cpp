#include "hub.hpp"

#include <iwmf/io/checkpoint/folder.hpp>
#include <iwmf/io/checkpoint/unet_json.hpp>

#include "hub/cache.hpp"

namespace purify {
namespace hub {
namespace {

using checkpoint::FileNames;
using checkpoint::Json;

/// One commit of a repository.
struct Listing {
  std::string commit;
  FileNames paths;

  /// `folder` is empty, or ends in a slash.
  [[nodiscard]] FileNames files_in(const std::string& folder) const {
    FileNames names;
    for (const std::string& path : paths) {
      if (path.starts_with(folder) && path.find('/', folder.size()) == std::string::npos) {
        names.insert(path.substr(folder.size()));
      }
    }
    return names;
  }
};

Listing list_repository(Http& http, const Settings& settings, const ModelName& name) {
  std::string body;
  const auto receive = [&](long /*status*/, std::string_view piece) {
    io::check_file_size(body.size() + piece.size(), checkpoint::max_json_bytes);
    body += piece;
  };
  const std::string url =
      join(settings.endpoint, "/api/models/", name.repository(), "/revision/", url_step(name.revision));
  check_status(http.send({url, 0, receive}));
  Listing listing;
  try {
    const Json json = Json::parse(body);
    for (const Json& file : json.at("siblings")) listing.paths.insert(file.at("rfilename").get<std::string>());
    listing.commit = json.at("sha").get<std::string>();
  } catch (const Json::exception&) {
    listing = {};
  }
  if (!is_hash(listing.commit, 40)) fail("the answer is not a list of files; is a proxy or a login page in the way?");
  return listing;
}

/// Calls `get(path)`, which gives that file's place on disk, for each file that load_unet will read. Configs come
/// first: they refuse a model of another kind before its weights are fetched.
template <class Get>
void get_model_files(const Listing& listing, const std::string& variant, const Get& get) {
  const auto read_json = [&](const std::string& path, const auto& use) {
    const fs::path file = get(path);
    return io::naming(path, [&] { return use(checkpoint::read_json_file(file)); });
  };
  const std::string folder =
      checkpoint::uses_unet_folder(listing.files_in(""), listing.files_in("unet/")) ? "unet/" : "";
  if (listing.paths.contains("model_index.json")) read_json("model_index.json", checkpoint::check_pipeline);
  if (!listing.paths.contains(folder + "config.json")) fail("there is no config.json, so this is no diffusers model");
  read_json(folder + "config.json", checkpoint::parse_unet_config);
  for (const std::string& place : {folder, std::string("scheduler/"), std::string()}) {
    if (listing.paths.contains(place + "scheduler_config.json")) get(place + "scheduler_config.json");
  }
  const std::string weights = folder + checkpoint::choose_weights(listing.files_in(folder), variant);
  get(weights);
  if (!checkpoint::is_shard_index(weights)) return;
  for (const std::string& shard : read_json(weights, checkpoint::shard_names)) get(folder + shard);
}

/// The snapshot of the revision's last known commit, if it has a config and weights.
std::optional<fs::path> find_cached(const Cache& cache, const std::string& variant) {
  const std::string commit = cache.known_commit();
  if (commit.empty()) return std::nullopt;
  const FileNames files = checkpoint::list_folder(checkpoint::find_unet_folder(cache.snapshot(commit)));
  const auto variants = checkpoint::list_variants(files);
  if (!files.contains("config.json") || (variant.empty() ? variants.empty() : !variants.contains(variant))) return {};
  return cache.snapshot(commit);
}

std::string url_path(const std::string& path) {
  const std::size_t slash = path.find('/');
  return slash == std::string::npos ? url_step(path)
                                    : url_step(path.substr(0, slash)) + "/" + url_path(path.substr(slash + 1));
}

fs::path fetch(const ModelName& name, const std::string& variant) {
  const Settings settings = Settings::from_environment();
  const Cache cache(settings.cache, name);
  if (settings.offline) {
    if (const auto cached = find_cached(cache, variant)) return *cached;
    fail("not on disk or in the cache ", io::path_text(settings.cache), ", and HF_HUB_OFFLINE forbids a download");
  }

  Http http(settings);
  Listing listing;
  try {
    listing = list_repository(http, settings, name);
  } catch (const iwmf::Error& error) {
    if (const auto cached = find_cached(cache, variant)) return *cached;  // as Hugging Face's tools do
    fail(error.what(), " [", io::printable(settings.endpoint), ']');
  }
  const std::string files = join(settings.endpoint, '/', name.repository(), "/resolve/", listing.commit, '/');
  get_model_files(listing, variant, [&](const std::string& path) {
    return io::naming(path,
                      [&] { return cache.add(http, describe(http, path, files + url_path(path)), listing.commit); });
  });
  cache.remember_commit(listing.commit);  // last, so that a broken update leaves the older commit in use
  return cache.snapshot(listing.commit);
}

}  // namespace
}  // namespace hub

bool is_hub_name(const std::string& name) {
  const std::set<std::string> file_endings{".bin",  ".ckpt", ".flashpack", ".json",
                                           ".onnx", ".pt",   ".pth",       ".safetensors"};
  return hub::ModelName::parse(name) && !hub::checkpoint::is_present(name) &&
         !file_endings.contains(hub::io::lower_extension(name));
}

std::filesystem::path fetch_model(const std::string& name, const std::string& variant) {
  return hub::io::naming(name, [&] {
    const auto parsed = hub::ModelName::parse(name);
    if (!parsed) fail("a Hugging Face name is OWNER/MODEL or OWNER/MODEL@REVISION");
    try {
      return hub::fetch(*parsed, variant);
    } catch (const std::filesystem::filesystem_error& error) {
      fail("cannot use the cache at ", hub::io::path_text(error.path1()), ": ", error.code().message());
    }
  });
}

}  // namespace purify
