#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>

namespace purify {

/// An open file, for its lock.
class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  bool open(const std::filesystem::path& path, int flags) {
    if (number_ >= 0) close(number_);
    number_ = ::open(path.c_str(), flags | O_CLOEXEC | O_NOFOLLOW, 0664);
    return number_ >= 0;
  }

  bool lock(int how) const { return flock(number_, how) == 0; }  // NOLINT(modernize-use-nodiscard): it may be optional
  [[nodiscard]] int number() const { return number_; }

 private:
  int number_ = -1;
};

}  // namespace purify
