#pragma once
// One file, from the Hub to a blob of the cache.

#include <openssl/evp.h>
#include <unistd.h>

#include <charconv>
#include <iomanip>
#include <iostream>

#include "http.hpp"

namespace purify::hub {

struct RemoteFile {
  std::string name, url;
  std::string checksum;  ///< SHA-256 for a large file, and git's SHA-1 for a small one. It names the blob.
  std::uint64_t size = 0;
};

inline RemoteFile describe(Http& http, const std::string& name, const std::string& url) {
  const Reply reply = http.send({url});
  check_status(reply);
  const bool linked = reply.headers.contains("x-linked-etag");
  RemoteFile file{name, url, trimmed(reply.header(linked ? "x-linked-etag" : "etag"), "W/\"")};
  const std::string size = reply.header(reply.headers.contains("x-linked-size") ? "x-linked-size" : "content-length");
  const bool sized = std::from_chars(size.data(), size.data() + size.size(), file.size).ec == std::errc{};
  if (!sized || !(is_hash(file.checksum, 64) || is_hash(file.checksum, 40))) {
    fail("the server gave no checksum and size; is HF_ENDPOINT a Hugging Face Hub?");
  }
  return file;
}

inline bool has_checksum(const fs::path& path, const RemoteFile& file) {
  const checkpoint::Source source(path);
  const bool git = file.checksum.size() == 40;
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> hash(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  if (!hash || EVP_DigestInit_ex(hash.get(), git ? EVP_sha1() : EVP_sha256(), nullptr) != 1) {
    fail("OpenSSL cannot compute the checksum");
  }
  const std::string start = git ? join("blob ", source.size(), '\0') : "";
  EVP_DigestUpdate(hash.get(), start.data(), start.size());
  constexpr std::uint64_t step = 1U << 20U;
  for (std::uint64_t offset = 0; offset < source.size(); offset += step) {
    const io::Bytes piece = source.read(offset, std::min(step, source.size() - offset));
    EVP_DigestUpdate(hash.get(), piece.data(), piece.size());
  }
  io::Bytes digest(file.checksum.size() / 2);
  EVP_DigestFinal_ex(hash.get(), digest.data(), nullptr);
  std::string digits;
  for (const int byte : digest) digits += join(std::hex, std::setfill('0'), std::setw(2), byte);
  return digits == file.checksum;
}

/// One line on a terminal, erased at the end.
class DownloadProgress {
 public:
  explicit DownloadProgress(const RemoteFile& file) : file_(file) {}
  DownloadProgress(const DownloadProgress&) = delete;
  DownloadProgress& operator=(const DownloadProgress&) = delete;
  ~DownloadProgress() {
    if (megabytes_ != 0) std::cerr << "\r\x1B[K";
  }

  void show(std::uint64_t bytes) {
    constexpr std::uint64_t mega = 1'000'000;
    if (!terminal_ || bytes / mega == megabytes_) return;
    megabytes_ = bytes / mega;
    std::cerr << join("\rdownloading ", io::printable(file_.name), "  ", megabytes_, '/', file_.size / mega,
                      " MB\x1B[K");
  }

 private:
  const RemoteFile& file_;
  std::uint64_t megabytes_ = 0;
  bool terminal_ = isatty(STDERR_FILENO) == 1;
};

inline std::uint64_t size_on_disk(const fs::path& path) { return checkpoint::is_file(path) ? fs::file_size(path) : 0; }

/// Asks once for what `partial` lacks.
inline void append_rest(Http& http, const RemoteFile& file, const fs::path& partial) {
  std::uint64_t held = size_on_disk(partial);
  errno = 0;
  std::ofstream stream(partial, std::ios::binary | std::ios::app);
  const auto check_written = [&] {
    if (!stream.flush()) fail("cannot write ", io::path_text(partial), ": ", io::system_reason());
  };
  check_written();
  if (held >= file.size) return;

  DownloadProgress progress(file);
  bool first = true;
  const auto receive = [&](long status, std::string_view piece) {
    if (std::exchange(first, false) && status == 200) fs::resize_file(partial, held = 0);  // it ignored the range
    if (piece.size() > file.size - held) {
      fs::remove(partial);
      fail("the server sent more than the file's ", file.size, " bytes; the download was deleted");
    }
    stream << piece;
    check_written();
    progress.show(held += piece.size());
  };
  check_status(http.send({file.url, held, receive}));
}

/// Resumes for as long as each try adds something.
inline void complete(Http& http, const RemoteFile& file, const fs::path& partial) {
  constexpr int max_idle_tries = 3;
  std::uint64_t furthest = size_on_disk(partial);
  for (int idle_tries = 1;; ++idle_tries) {
    try {
      return append_rest(http, file, partial);
    } catch (const ConnectionFailed& error) {
      if (size_on_disk(partial) > furthest) idle_tries = 0;
      furthest = std::max(furthest, size_on_disk(partial));
      if (idle_tries == max_idle_tries) fail(error.what(), "; run the command again to resume");
    }
  }
}

/// The blob appears only once its checksum is right. The caller holds its lock.
inline void download(Http& http, const RemoteFile& file, const fs::path& blob) {
  const fs::path partial = fs::path(blob) += ".incomplete";
  // What an earlier run left may be the damaged part, so that earns a second try.
  for (int tries = size_on_disk(partial) == 0 ? 1 : 2; tries > 0; --tries) {
    complete(http, file, partial);
    if (has_checksum(partial, file)) return fs::rename(partial, blob);
    fs::remove(partial);
  }
  fail("the download does not match its checksum, and was deleted");
}

}  // namespace purify::hub
