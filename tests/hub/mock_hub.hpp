#pragma once
// The Hub as clients see it: small files behind a relative redirect that gives their git hash and no size, and weights
// on a second host, whose own ETag is another hash.

#include <openssl/sha.h>

#include <checkpoint/scratch.hpp>
#include <hub/server.hpp>
#include <iomanip>
#include <purify/hub.hpp>

namespace mock {

using namespace files;
using iwmf::detail::join;

inline bool is_large(const std::string& path) { return !path.ends_with(".json"); }

inline std::string checksum(const std::string& path, const std::string& bytes) {
  const std::string hashed = is_large(path) ? bytes : join("blob ", bytes.size(), '\0', bytes);
  io::Bytes digest(is_large(path) ? SHA256_DIGEST_LENGTH : SHA_DIGEST_LENGTH);
  (is_large(path) ? SHA256 : SHA1)(io::as_bytes(hashed).data(), hashed.size(), digest.data());
  std::string digits;
  for (const int byte : digest) digits += join(std::hex, std::setfill('0'), std::setw(2), byte);
  return digits;
}

/// The seconds that fetch() would have slept.
using Waits = std::vector<std::chrono::seconds::rep>;
inline Waits waits;

/// Serves a fixture's folder as owner/model, and points the environment at itself and at an empty cache.
class Hub {
 public:
  using Fault = std::function<void(const Request&, Response&)>;

  explicit Hub(const std::string& folder) {
    const std::scoped_lock lock(site.mutex(), storage.mutex());  // their threads are running already
    for (const auto& entry : fs::recursive_directory_iterator(fixture(folder))) {
      if (entry.is_regular_file()) files_[entry.path().lexically_relative(fixture(folder)).string()] = read(entry);
    }
    waits.clear();
    for (const char* name : {"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE",
                             "HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH", "HF_HUB_DISABLE_IMPLICIT_TOKEN",
                             "HF_HUB_DISABLE_SYMLINKS", "HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"}) {
      ::unsetenv(name);
    }
    ::setenv("HF_ENDPOINT", site.url().c_str(), 1);
    ::setenv("HF_HOME", home.path().c_str(), 1);
    ::setenv("no_proxy", "127.0.0.1", 1);
  }

  [[nodiscard]] const std::string& file(const std::string& path) const { return files_.at(path); }
  [[nodiscard]] const std::string& commit() const { return commit_; }
  [[nodiscard]] fs::path cached() const { return home.path() / "hub/models--owner--model"; }
  [[nodiscard]] fs::path blob(const std::string& path) const { return cached() / "blobs" / checksum(path, file(path)); }
  [[nodiscard]] fs::path partial(const std::string& path) const {
    return blob(path) += join(".iwmf-", ::geteuid(), ".incomplete");
  }
  [[nodiscard]] fs::path link(const std::string& path) const { return cached() / "snapshots" / commit_ / path; }
  [[nodiscard]] fs::path lock(const std::string& path) const {
    return home.path() / "hub/.locks/models--owner--model" / (checksum(path, file(path)) + ".lock");
  }

  /// Makes a new commit. Empty bytes remove the file.
  void upload(const std::string& path, const std::string& bytes) {
    const std::scoped_lock lock(site.mutex(), storage.mutex());
    files_[path] = bytes;
    if (bytes.empty()) files_.erase(path);
    commit_ = checksum(".json", commit_);
  }

  /// A fault changes each response of one of the two hosts, until another replaces it.
  void spoil_site(Fault fault) { replace(site, site_fault_, std::move(fault)); }
  void spoil_storage(Fault fault) { replace(storage, storage_fault_, std::move(fault)); }

  Scratch home;

 private:
  static void replace(Server& server, Fault& target, Fault fault) {
    const std::lock_guard lock(server.mutex());
    target = std::move(fault);
  }

  static std::string decoded(std::string text) {
    for (std::size_t at = 0; (at = text.find('%', at)) != std::string::npos; ++at) {
      text.replace(at, 3, 1, static_cast<char>(std::stoi(text.substr(at + 1, 2), nullptr, 16)));
    }
    return text;
  }

  [[nodiscard]] Response content(const Request& request, const std::string& path) const {
    const std::string& bytes = files_.at(decoded(path));
    const std::string range = request.header("Range");
    const std::string tag = is_large(path) ? checksum(path, bytes + "in storage") : checksum(path, bytes);
    if (range.empty()) return {200, {{"ETag", '"' + tag + '"'}}, bytes};
    const std::size_t from = std::stoul(range.substr(std::string("bytes=").size()));
    if (from >= bytes.size()) return {416};
    return {
        206, {{"Content-Range", join("bytes ", from, '-', bytes.size() - 1, '/', bytes.size())}}, bytes.substr(from)};
  }

  [[nodiscard]] Response route(const Request& request) const {
    if (request.path.starts_with("/api/models/owner/model/revision/")) {
      Json listing{{"sha", commit_}};
      for (const auto& entry : files_) listing["siblings"].push_back({{"rfilename", entry.first}});
      return {200, {}, listing.dump()};
    }
    const std::string small = "/api/resolve-cache/models/owner/model/" + commit_ + "/";
    if (request.path.starts_with(small)) {
      return content(request, request.path.substr(small.size(), request.path.find('?') - small.size()));
    }
    const std::string resolve = "/owner/model/resolve/" + commit_ + "/";
    if (!request.path.starts_with(resolve)) return {401, {}, "Invalid username or password."};
    const std::string path = request.path.substr(resolve.size());
    if (!files_.contains(decoded(path))) return {404, {{"X-Error-Code", "EntryNotFound"}}};
    const std::string& bytes = files_.at(decoded(path));
    const std::string tag = checksum(path, bytes);
    const std::string location =
        is_large(path) ? storage.url() + "/" + path : join(small, path, "?etag=%22", tag, "%22");
    Response redirect{is_large(path) ? 302 : 307,
                      {{"Location", location}, {"X-Linked-ETag", '"' + tag + '"'}, {"X-Repo-Commit", commit_}},
                      "Redirecting to " + location};
    if (is_large(path)) redirect.headers["X-Linked-Size"] = std::to_string(bytes.size());
    return redirect;
  }

  static Response spoiled(const Fault& fault, const Request& request, Response response) {
    if (fault) fault(request, response);
    return response;
  }

  std::map<std::string, std::string> files_;
  std::string commit_ = std::string(40, 'a');
  Fault site_fault_, storage_fault_;

 public:  // last, so that their threads stop first
  Server storage{[this](const Request& request) {
    return spoiled(storage_fault_, request, content(request, request.path.substr(1)));
  }};
  Server site{[this](const Request& request) { return spoiled(site_fault_, request, route(request)); }};
};

inline void note_wait(std::chrono::seconds time) { waits.push_back(time.count()); }

inline fs::path fetch(const std::string& variant = "") {
  return purify::fetch_model("owner/model", variant, note_wait);
}

inline std::string fetch_failure(const std::string& name = "owner/model") {
  return failure([&] { purify::fetch_model(name, "", note_wait); });
}

/// The paths of all the files under a folder.
inline std::set<std::string> tree(const fs::path& folder) {
  std::set<std::string> paths;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_directory()) paths.insert(entry.path().lexically_relative(folder).string());
  }
  return paths;
}

inline const std::string weights = "unet/diffusion_pytorch_model.safetensors";

}  // namespace mock
