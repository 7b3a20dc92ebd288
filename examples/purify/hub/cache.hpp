#pragma once
// One model's part of the Hugging Face cache: blobs by checksum, a folder of links for each commit, and refs.

#include <fcntl.h>
#include <sys/file.h>

#include "download.hpp"

namespace purify::hub {

/// The lock that huggingface_hub takes too, so that jobs which start together download a file once.
class FileLock {
 public:
  explicit FileLock(const fs::path& path) {
    fs::create_directories(path.parent_path());
    descriptor_ = ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor_ >= 0 && ::flock(descriptor_, LOCK_EX) == 0) return;
    const std::string reason = io::system_reason();
    if (descriptor_ >= 0) ::close(descriptor_);
    fail("cannot lock ", io::path_text(path), ": ", reason, "; set HF_HUB_CACHE to another folder");
  }
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock() { ::close(descriptor_); }

 private:
  int descriptor_ = -1;
};

class Cache {
 public:
  Cache(const fs::path& root, const ModelName& name)
      : folder_(root / join("models--", name.owner, "--", name.model)),
        locks_(root / ".locks" / folder_.filename()),
        revision_(name.revision) {}

  [[nodiscard]] fs::path snapshot(const std::string& commit) const { return folder_ / "snapshots" / commit; }

  /// The commit that the revision had when the Hub was last asked; empty if it never was.
  [[nodiscard]] std::string known_commit() const {
    const std::string commit = is_hash(revision_, 40) ? revision_ : read_line(ref());
    return is_hash(commit, 40) ? commit : "";
  }

  void remember_commit(const std::string& commit) const {
    if (known_commit() == commit) return;
    fs::create_directories(ref().parent_path());
    io::naming(ref(), [&] { io::write_file(ref(), io::as_bytes(commit)); });
  }

  /// Writes nothing if the file is there already, so a full cache may be read-only.
  fs::path add(Http& http, const RemoteFile& file, const std::string& commit) const {
    const auto whole = [&](const fs::path& path) {
      return checkpoint::is_file(path) && size_on_disk(path) == file.size;
    };
    fs::path link = snapshot(commit) / checkpoint::path_of(file.name);
    if (whole(link)) return link;

    const FileLock lock(locks_ / (file.checksum + ".lock"));
    const fs::path blob = folder_ / "blobs" / file.checksum;
    if (!whole(blob)) {
      fs::create_directories(blob.parent_path());
      fs::remove(blob);
      download(http, file, blob);
    }
    if (whole(link)) return link;
    fs::create_directories(link.parent_path());
    fs::remove(link);
    fs::create_symlink(blob.lexically_relative(link.parent_path()), link);
    return link;
  }

 private:
  [[nodiscard]] fs::path ref() const { return folder_ / "refs" / checkpoint::path_of(revision_); }

  fs::path folder_, locks_;
  std::string revision_;
};

}  // namespace purify::hub
