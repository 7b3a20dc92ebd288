#pragma once
// Reading and writing whole files. Messages leave the name to the caller: see naming().

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <iwmf/io/files/byte_view.hpp>
#include <memory>
#include <random>
#include <system_error>

#ifndef _WIN32
#include <fcntl.h>
#include <unistd.h>
#endif

namespace iwmf::io {

/// The input may be sound, but it is larger than the caller allows.
class OverLimit : public Error {
 public:
  using Error::Error;
};

inline std::string system_reason() { return std::generic_category().message(errno == 0 ? EIO : errno); }

inline void check_file_size(std::uint64_t size, std::uint64_t limit) {
  if (size > limit) throw OverLimit(detail::join("the file is larger than the limit of ", limit, " bytes"));
}

/// A link to nowhere counts, so that it is reported and not passed over.
inline bool is_present(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::exists(std::filesystem::symlink_status(path, ignored));
}

/// A file or a pipe, read in steps, so that its start can refuse it before the rest takes memory.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path) {
    std::error_code error;
    if (std::filesystem::is_directory(path, error)) detail::fail(ErrorKind::io, "this is a folder, not a file");
    if (const auto size = std::filesystem::file_size(path, error); !error) size_ = size;
    errno = 0;
    stream_ = std::make_unique<std::ifstream>(path, std::ios::binary);
    if (!*stream_) detail::fail(ErrorKind::io, "cannot open the file: ", system_reason());
  }

  /// Reads the rest of a stream, which must outlive it.
  explicit InputFile(std::istream& stream) : stream_(std::make_unique<std::istream>(stream.rdbuf())) {}

  /// 0 for a pipe.
  [[nodiscard]] std::uint64_t size() const { return size_; }

  /// The first `count` bytes, or all if there are fewer. The view lasts until the next call.
  ByteView head(std::uint64_t count) {
    constexpr std::uint64_t step = std::uint64_t{1} << 20U;
    while (bytes_.size() < count && stream_->peek() != std::ifstream::traits_type::eof()) {
      const std::size_t held = bytes_.size();
      bytes_.resize(static_cast<std::size_t>(std::min(count, size_ > held ? size_ : held + step)));
      stream_->read(reinterpret_cast<char*>(bytes_.data() + held), static_cast<std::streamsize>(bytes_.size() - held));
      bytes_.resize(held + static_cast<std::size_t>(stream_->gcount()));
    }
    if (stream_->bad()) detail::fail(ErrorKind::io, "cannot read the file: ", system_reason());
    return ByteView(bytes_).first(static_cast<std::size_t>(std::min<std::uint64_t>(count, bytes_.size())));
  }

  Bytes take_all(std::uint64_t limit) {
    check_file_size(size_, limit);
    check_file_size(head(std::max(limit, limit + 1)).size(), limit);
    return std::move(bytes_);
  }

 private:
  std::unique_ptr<std::istream> stream_;
  std::uint64_t size_ = 0;
  Bytes bytes_;
};

template <class Write>
void write_stream(const std::filesystem::path& path, const Write& write) {
  errno = 0;
  std::ofstream stream(path, std::ios::binary);
  if (stream) {
    write(stream);
    stream.close();
  }
  if (!stream) detail::fail(ErrorKind::io, "cannot write the file: ", system_reason());
}

enum class Access { usual, owner };

/// An empty file that no one else can have opened: to change its mode afterwards would leave them a moment.
inline void create_for_owner(const std::filesystem::path& path) {
#ifndef _WIN32
  const int file = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (file < 0) detail::fail(ErrorKind::io, "cannot write the file: ", system_reason());
  ::close(file);
#else
  static_cast<void>(path);  // there its folder decides
#endif
}

/// Writes a hidden file named after `tag` and renames it, so that `path` is never half-written.
template <class Write>
void replace_file(const std::filesystem::path& path, std::uint64_t tag, const Write& write,
                  Access access = Access::usual) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const fs::file_status old = fs::status(path, ignored);
  if (fs::exists(old) && !fs::is_regular_file(old)) return write_stream(path, write);  // a device must stay one

  std::error_code error;
  const fs::path target = fs::exists(old) ? fs::canonical(path, error) : path;  // a link must stay one
  if (error) detail::fail(ErrorKind::io, "cannot write the file: ", error.message());
  const fs::path partial = target.parent_path() / detail::join(".iwmf-", std::hex, tag, ".tmp");
  fs::remove(partial, ignored);
  try {
    if (access == Access::owner) create_for_owner(partial);
    write_stream(partial, [&](std::ostream& stream) {
      // First, since it may be private.
      if (fs::exists(old) && access == Access::usual) fs::permissions(partial, old.permissions(), ignored);
      write(stream);
    });
    fs::rename(partial, target, error);
    if (error) detail::fail(ErrorKind::io, "cannot write the file: ", error.message());
  } catch (...) {
    fs::remove(partial, ignored);
    throw;
  }
}

inline std::uint64_t random_tag() {
  std::random_device device;
  return std::uint64_t{device()} << 32U | device();
}

inline void write_file(const std::filesystem::path& path, ByteView bytes) {
  replace_file(path, random_tag(), [&](std::ostream& stream) { stream << as_text(bytes); });
}

}  // namespace iwmf::io
