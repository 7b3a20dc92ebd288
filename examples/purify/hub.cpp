#include "hub.hpp"

#include <iwmf/io/model_files.hpp>
#include <nlohmann/json.hpp>

#include "hub/cache.hpp"

namespace purify {
namespace hub {
namespace {

/// One commit of a repository.
struct Listing {
  std::string commit;
  std::vector<std::string> paths;
};

Listing list_repository(Http& http, const Settings& settings, const ModelName& name) {
  using Json = nlohmann::json;
  constexpr std::uint64_t max_bytes = std::uint64_t{16} << 20U;
  std::string body;
  const auto receive = [&](long /*status*/, std::string_view piece) {
    io::check_file_size(body.size() + piece.size(), max_bytes);
    body += piece;
  };
  http.send(
      {join(settings.endpoint, "/api/models/", name.repository(), "/revision/", url_step(name.revision)), 0, receive});
  Listing listing;
  try {
    const Json json = Json::parse(body);
    for (const Json& file : json.at("siblings")) listing.paths.push_back(file.at("rfilename").get<std::string>());
    listing.commit = json.at("sha").get<std::string>();
  } catch (const Json::exception&) {
    listing = {};
  }
  if (!is_hash(listing.commit, 40))
    fail_io("the answer is not a list of files; is a proxy or a login page in the way?");
  return listing;
}

constexpr std::array scheduler_paths{"scheduler_config.json", "scheduler/scheduler_config.json"};

bool is_scheduler_config(const std::string& path) { return path.ends_with("scheduler_config.json"); }

/// The snapshot of the revision's last known commit, if it holds all of a model. Otherwise, why not.
struct Cached {
  std::optional<fs::path> folder{};
  std::string lack{};
};

Cached find_cached(const Cache& cache, const std::string& variant) {
  const std::string commit = cache.known_commit();
  const fs::path folder = cache.snapshot(commit);
  if (commit.empty() || !fs::exists(folder)) return {};
  std::vector<std::string> paths;
  for (const auto& entry : fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    if (entry.is_regular_file()) paths.push_back(entry.path().lexically_relative(folder).string());
  }
  // UNet2DModel.from_pretrained fetches no scheduler's config, and a wrong schedule would spoil every image.
  const auto absent = [&](const char* path) { return fs::exists(cache.absence(commit, path)); };
  const bool whole = fs::exists(folder / ".gitattributes");  // only a download of the whole repository has it
  if (!whole && std::ranges::none_of(paths, is_scheduler_config) && !std::ranges::all_of(scheduler_paths, absent)) {
    return {.lack = join("; the cached copy may lack the model's scheduler_config.json: run once online, or if the ",
                         "model has none, give --model ", io::path_text(folder))};
  }
  try {
    return {iwmf::fetch_model_files(paths, variant, [&](const std::string& path) {
      if (!fs::exists(folder / path)) fail(io::printable(path), " is missing");
      return folder / path;
    })};
  } catch (const iwmf::Error& error) {
    return {.lack = join("; in the cached copy, ", error.what())};
  }
}

fs::path fetch(const ModelName& name, const std::string& variant, const Wait& wait) {
  const Settings settings = Settings::from_environment();
  const Cache cache(settings, name);
  const Cached cached = find_cached(cache, variant);
  if (settings.offline) {
    if (cached.folder) return *cached.folder;
    fail("not on disk or in the cache ", io::path_text(settings.cache),
         ", and HF_HUB_OFFLINE or TRANSFORMERS_OFFLINE forbids a download", cached.lack);
  }

  Http http(settings);
  Listing listing;
  try {
    const auto list = [&] { return list_repository(http, settings, name); };
    listing = cached.folder ? list() : retrying(wait, list);
  } catch (const iwmf::Error& error) {
    if (cached.folder) return *cached.folder;  // at once, as Hugging Face's tools do
    throw iwmf::Error(error.kind(), join(error.what(), " [", io::printable(settings.endpoint), ']', cached.lack));
  }

  fs::path folder = iwmf::fetch_model_files(listing.paths, variant, [&](const std::string& path) {
    fs::path link = cache.snapshot(listing.commit) / path;
    if (fs::exists(link)) return link;  // a commit's files never change
    std::string url = join(settings.endpoint, '/', name.repository(), "/resolve/", listing.commit);
    for (const fs::path& step : fs::path(path)) url += '/' + url_step(step);
    io::naming(path, [&] {
      const RemoteFile file = retrying(wait, [&] { return describe(http, path, url); });
      cache.add(file, link, [&](const fs::path& partial) { download(http, wait, file, partial); });
    });
    return link;
  });
  if (std::ranges::none_of(listing.paths, is_scheduler_config)) {
    for (const char* path : scheduler_paths) Cache::note(cache.absence(listing.commit, path), "");
  }
  cache.remember_commit(listing.commit);  // last, so that a broken update leaves the older commit in use
  return folder;
}

}  // namespace
}  // namespace hub

std::filesystem::path fetch_model(const std::string& name, const std::string& variant, const Wait& wait) {
  return hub::io::naming(name, [&] {
    const auto parsed = hub::ModelName::parse(name);
    if (!parsed) fail("a Hugging Face name is OWNER/MODEL or OWNER/MODEL@REVISION");
    try {
      return hub::fetch(*parsed, variant, wait);
    } catch (const std::filesystem::filesystem_error& error) {
      hub::fail_io("cannot use the cache at ", hub::io::path_text(error.path1()), ": ", error.code().message(),
                   "; set HF_HUB_CACHE to another folder");
    }
  });
}

}  // namespace purify
