#pragma once
// An output while it is written: a hidden file that no other run uses, locked for as long as its writer lives.

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "task.hpp"

namespace purify {

struct Descriptor {
  const int number;

  explicit Descriptor(int opened) : number(opened) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number >= 0) close(number);
  }
};

[[noreturn]] inline void cannot_write() { fail("cannot write the file: ", io::system_reason()); }

inline void write_all(int descriptor, io::ByteView bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), std::min(bytes.size(), std::size_t{1} << 30U));
    if (written < 0) cannot_write();
    bytes = bytes.subspan(static_cast<std::size_t>(written));
  }
}

class PartialFile {
 public:
  explicit PartialFile(fs::path target) : target_(std::move(target)) {
    do {
      path_ = target_.parent_path() / join(prefix(target_), '-', std::hex, io::random_tag(), ".tmp");
      file_ = std::make_unique<Descriptor>(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666));
      if (file_->number < 0) cannot_write();
      flock(file_->number, LOCK_EX);  // if the file system has no locks, no one can take it for abandoned either
    } while (access(path_.c_str(), F_OK) != 0 && errno == ENOENT);  // it was cleared before it was locked
  }
  PartialFile(const PartialFile&) = delete;
  PartialFile& operator=(const PartialFile&) = delete;
  ~PartialFile() {
    if (!finished_) unlink(path_.c_str());
  }

  [[nodiscard]] int descriptor() const { return file_->number; }

  /// Gives it the target's name.
  void finish() {
    if (close(dup(file_->number)) != 0) cannot_write();  // NFS reports a full disk on closing; the lock must stay
    std::error_code ignored;
    if (const auto old = fs::status(target_, ignored); fs::exists(old))
      fs::permissions(path_, old.permissions(), ignored);
    if (std::rename(path_.c_str(), target_.c_str()) != 0) cannot_write();
    finished_ = true;
  }

  static bool is_named_so(std::string_view name) { return name.starts_with(".iwmf-") && name.ends_with(".tmp"); }

  static bool belongs_to(std::string_view name, const fs::path& target) {
    return name.starts_with(prefix(target) + '-') || name == prefix(target) + ".tmp";
  }

  static void remove_if_abandoned(const fs::path& path) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK));
    if (file.number >= 0 && flock(file.number, LOCK_SH | LOCK_NB) == 0) unlink(path.c_str());
  }

 private:
  /// With the name's FNV-1a hash, which unlike std::hash is the same everywhere.
  static std::string prefix(const fs::path& target) {
    std::uint64_t hash = 0xCBF29CE484222325;
    for (const char letter : target.filename().string()) {
      hash = (hash ^ static_cast<std::uint8_t>(letter)) * 0x100000001B3;
    }
    return join(".iwmf-", std::hex, hash);
  }

  fs::path target_, path_;
  std::unique_ptr<Descriptor> file_;
  bool finished_ = false;
};

}  // namespace purify
