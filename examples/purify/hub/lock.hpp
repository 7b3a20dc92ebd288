#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "status_line.hpp"

namespace purify::hub {

/// The lock that huggingface_hub takes too, so that jobs which start together download a file once. It only saves
/// work, so where there can be none, as on Lustre without flock, the caller goes on without it.
class FileLock {
 public:
  explicit FileLock(const fs::path& path) {
    std::error_code ignored;
    fs::create_directories(path.parent_path(), ignored);
    // Some versions of Python's filelock delete the file as they let go, and a lock on a deleted file stops no one.
    while (open(path) && (held_ = lock()) && was_deleted()) {
      ::close(descriptor_);
      held_ = false;
    }
  }
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock() {
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  [[nodiscard]] bool held() const { return held_; }

 private:
  bool open(const fs::path& path) {
    constexpr mode_t shared = 0664;  // whatever the umask, or the group's other users could not take it
    constexpr int flags = O_CLOEXEC | O_NOFOLLOW;
    descriptor_ = ::open(path.c_str(), flags | O_RDWR | O_CREAT | O_EXCL, shared);
    if (descriptor_ >= 0) ::fchmod(descriptor_, shared);
    if (descriptor_ < 0) descriptor_ = ::open(path.c_str(), flags | O_RDWR);
    if (descriptor_ < 0) descriptor_ = ::open(path.c_str(), flags | O_RDONLY);  // another user's
    return descriptor_ >= 0;
  }

  [[nodiscard]] bool lock() const {
    if (::flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
    if (errno != EWOULDBLOCK) return false;
    StatusLine line;
    line.show("waiting for another program's download of this model");
    return ::flock(descriptor_, LOCK_EX) == 0;
  }

  [[nodiscard]] bool was_deleted() const {
    struct stat status {};
    return ::fstat(descriptor_, &status) == 0 && status.st_nlink == 0;
  }

  int descriptor_ = -1;
  bool held_ = false;
};

}  // namespace purify::hub
