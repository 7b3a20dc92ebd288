#pragma once

#include <sys/stat.h>

#include "../descriptor.hpp"
#include "settings.hpp"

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

}  // namespace purify::hub
