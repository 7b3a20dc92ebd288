#pragma once
// One model's part of the Hugging Face cache: blobs by checksum, a folder of links for each commit, and refs.
// Other programs share it, so only our own partial downloads are ever deleted, and only a note is ever replaced.

#include <sys/stat.h>

#include "../descriptor.hpp"
#include "download.hpp"

namespace purify::hub {

/// Takes the lock that huggingface_hub takes too, so that jobs which start together download a file once. It only
/// saves work, so where there can be none, as on Lustre without flock, this returns false and the caller goes on.
inline bool take_lock(Descriptor& file, const fs::path& path) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  // Some versions of Python's filelock delete the file as they let go, and a lock on a deleted file stops no one.
  for (struct stat status{}; status.st_nlink == 0;) {
    if (file.open(path, O_RDWR | O_CREAT | O_EXCL)) {
      fchmod(file.number(), 0664);  // whatever the umask, or the group's other users could not take it
    } else if (!file.open(path, O_RDWR) && !file.open(path, O_RDONLY)) {  // it may be another user's
      return false;
    }
    if (!file.lock(LOCK_EX | LOCK_NB)) {
      if (errno != EWOULDBLOCK) return false;
      StatusLine line(shows_progress());
      line.show("waiting for another program's download of this model");
      if (!file.lock(LOCK_EX)) return false;
    }
    if (fstat(file.number(), &status) != 0) break;
  }
  return true;
}

class Cache {
 public:
  /// Fills the file at this path.
  using Fill = std::function<void(const fs::path&)>;

  Cache(const Settings& settings, const ModelName& name)
      : folder_(settings.cache / join("models--", name.owner, "--", name.model)),
        locks_(settings.cache / ".locks" / folder_.filename()),
        revision_(name.revision),
        symlinks_(settings.symlinks) {}

  [[nodiscard]] fs::path snapshot(const std::string& commit) const { return folder_ / "snapshots" / commit; }

  /// The commit that the revision had when the Hub was last asked; empty if it never was.
  [[nodiscard]] std::string known_commit() const {
    const std::string commit = is_hash(revision_, 40) ? revision_ : read_line(ref());
    return is_hash(commit, 40) ? commit : "";
  }

  /// huggingface_hub's note, an empty file, that a commit has no file at this path.
  [[nodiscard]] fs::path absence(const std::string& commit, const std::string& path) const {
    return folder_ / ".no_exist" / commit / path;
  }

  void remember_commit(const std::string& commit) const {
    if (!is_hash(revision_, 40) && known_commit() != commit) note(ref(), commit);
  }

  static void note(const fs::path& file, const std::string& text) try {
    std::error_code ignored;
    fs::create_directories(file.parent_path(), ignored);
    io::write_file(file, io::as_bytes(text));
  } catch (const iwmf::Error&) {
    return;  // a full cache may be read-only
  }

  /// Makes `link`, a file of a snapshot, from the file's blob, or else from what `download` gives.
  void add(const RemoteFile& file, const fs::path& link, const Fill& download) const {
    const fs::path blob = folder_ / "blobs" / file.checksum;
    fs::create_directories(blob.parent_path());
    fs::create_directories(link.parent_path());
    Descriptor lock;
    const bool locked = take_lock(lock, locks_ / (file.checksum + ".lock"));
    if (fs::exists(link)) return;

    const bool ours = !is_present(blob) && publish(blob, locked, download);
    if (!fs::exists(blob)) leave(blob, "is a link to nowhere");
    if (const std::uint64_t size = fs::file_size(blob); size != file.size) {
      leave(blob, join("has ", size, " bytes where the Hub's has ", file.size));
    }
    std::error_code no_symlinks;
    if (symlinks_) fs::create_symlink(blob.lexically_relative(link.parent_path()), link, no_symlinks);
    if (fs::exists(link)) return;
    if (is_present(link)) leave(link, "is a link to nowhere");

    // Without links, huggingface_hub keeps the file itself in the snapshot.
    if (ours && locked) return fs::rename(blob, link);
    publish(link, locked,
            [&](const fs::path& copy) { fs::copy_file(blob, copy, fs::copy_options::overwrite_existing); });
  }

 private:
  [[nodiscard]] fs::path ref() const { return folder_ / "refs" / revision_; }

  [[noreturn]] static void leave(const fs::path& path, const std::string& fault) {
    fail_io("the cached file ", io::path_text(path), ' ', fault, "; delete it to download it again");
  }

  /// Whether we made `file`, which appears whole or not at all. Under the lock, one user's partial file has one name,
  /// so that the next run resumes it. FILE.incomplete is huggingface_hub's.
  static bool publish(const fs::path& file, bool locked, const Fill& fill) {
    const std::uint64_t tag = locked ? ::geteuid() : io::random_tag();
    const fs::path partial = fs::path(file) += join(".iwmf-", tag, ".incomplete");
    try {
      fill(partial);
    } catch (...) {
      std::error_code ignored;
      if (!locked) fs::remove(partial, ignored);
      throw;
    }
    if (is_present(file)) {
      fs::remove(partial);
      return false;
    }
    fs::rename(partial, file);
    return true;
  }

  fs::path folder_, locks_;
  std::string revision_;
  bool symlinks_;
};

}  // namespace purify::hub
