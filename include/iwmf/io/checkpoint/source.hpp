#pragma once
// Reading parts of a file that may be larger than memory.

#include <bit>
#include <iwmf/io/files/whole_file.hpp>
#include <memory>
#include <sstream>

namespace iwmf::detail::checkpoint {

static_assert(std::endian::native == std::endian::little, "checkpoints are read on little-endian processors only");

namespace fs = std::filesystem;
using io::is_present;

inline bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

inline bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

/// A name from inside a file as a path. Such names are UTF-8 on every system.
inline fs::path path_of(std::string_view name) { return std::u8string(name.begin(), name.end()); }

inline std::uint64_t little_endian64(io::ByteView bytes, std::uint64_t offset) {
  return io::little_endian(bytes, offset, 4) | std::uint64_t{io::little_endian(bytes, offset + 4, 4)} << 32U;
}

/// Names what a failed download leaves in the place of any file of a model.
inline void refuse_failed_download(io::ByteView head) {
  if (head.empty()) fail("the file is empty");
  std::string_view text = io::as_text(head);
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  if (text.starts_with("version https://git-lfs")) {
    fail("this is a Git LFS pointer, not the file itself; run `git lfs pull` in its repository");
  }
  if (text.starts_with('<')) {
    fail("this is an HTML or XML page, not a model; the download failed, or its link led to a web page");
  }
}

struct ByteRange {
  std::uint64_t offset = 0, size = 0;
};

/// An open file, or bytes in memory. It serves one thread at a time.
class Source {
 public:
  explicit Source(fs::path path) : path_(std::move(path)), stream_(open()) {
    std::error_code error;
    size_ = fs::file_size(path_, error);
    if (error) fail("cannot read the file: ", error.message());
  }

  explicit Source(io::ByteView bytes)
      : stream_(std::make_unique<std::istringstream>(std::string(io::as_text(bytes)))), size_(bytes.size()) {}

  [[nodiscard]] std::uint64_t size() const { return size_; }

  void check_holds(std::uint64_t offset, std::uint64_t count) const {
    if (offset > size_ || count > size_ - offset) throw io::CutOff();
  }

  void read_into(void* target, std::uint64_t offset, std::uint64_t count) const {
    check_holds(offset, count);
    const std::unique_ptr<std::istream> reopened = stream_ ? nullptr : open();
    std::istream& stream = stream_ ? *stream_ : *reopened;
    errno = 0;
    stream.seekg(static_cast<std::streamoff>(offset));
    stream.read(static_cast<char*>(target), static_cast<std::streamsize>(count));
    if (stream.eof()) throw io::CutOff();
    if (!stream) fail("cannot read the file: ", io::system_reason());
  }

  [[nodiscard]] io::Bytes read(std::uint64_t offset, std::uint64_t count) const {
    check_holds(offset, count);
    io::Bytes bytes(static_cast<std::size_t>(count));
    read_into(bytes.data(), offset, count);
    return bytes;
  }

  [[nodiscard]] io::Bytes head(std::uint64_t at_most) const { return read(0, std::min(at_most, size_)); }
  [[nodiscard]] io::Bytes tail(std::uint64_t at_most) const {
    return read(size_ - std::min(at_most, size_), std::min(at_most, size_));
  }

  /// From now on each read opens the file again: a model may have more shards than a process may keep open.
  void close() { stream_.reset(); }

 private:
  [[nodiscard]] std::unique_ptr<std::istream> open() const {
    std::error_code error;
    const fs::file_status status = fs::status(path_, error);
    if (error) fail("cannot open the file: ", error.message());
    if (!fs::is_regular_file(status)) fail("weights must be in a regular file, not a folder, pipe or device");
    errno = 0;
    auto stream = std::make_unique<std::ifstream>(path_, std::ios::binary);
    if (!*stream) fail("cannot open the file: ", io::system_reason());
    return stream;
  }

  fs::path path_;
  std::unique_ptr<std::istream> stream_;
  std::uint64_t size_ = 0;
};

using SharedSource = std::shared_ptr<const Source>;

}  // namespace iwmf::detail::checkpoint
