#pragma once
// One file, from the Hub to the disk.

#include <openssl/evp.h>

#include <iomanip>
#include <utility>

#include "http.hpp"

namespace purify::hub {

struct RemoteFile {
  std::string name, url;
  std::string checksum;  ///< SHA-256 for a large file, and git's SHA-1 for a small one. It names the blob.
  std::uint64_t size = 0;
};

inline RemoteFile describe(Http& http, const std::string& name, const std::string& url) {
  const Reply reply = http.send({url});
  const auto either = [&](const char* linked, const char* plain) {
    return reply.header(reply.header(linked).empty() ? plain : linked);
  };
  const std::string checksum = trimmed(either("x-linked-etag", "etag"), "W/\"");
  const auto size = whole_number(either("x-linked-size", "content-length"));
  if (!size || !(is_hash(checksum, 64) || is_hash(checksum, 40))) {
    fail_io("the server gave no checksum and size; is HF_ENDPOINT a Hugging Face Hub?");
  }
  return {name, url, checksum, *size};
}

inline bool has_checksum(const fs::path& path, const RemoteFile& file) {
  const bool git = file.checksum.size() == 40;
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> hash(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  if (!hash || EVP_DigestInit_ex(hash.get(), git ? EVP_sha1() : EVP_sha256(), nullptr) != 1) {
    fail_io("OpenSSL cannot compute the checksum");
  }
  const std::string start = git ? join("blob ", file.size, '\0') : "";
  EVP_DigestUpdate(hash.get(), start.data(), start.size());
  errno = 0;
  std::ifstream stream(path, std::ios::binary);
  for (std::string piece(std::size_t{1} << 20U, '\0'); stream;) {
    stream.read(piece.data(), static_cast<std::streamsize>(piece.size()));
    EVP_DigestUpdate(hash.get(), piece.data(), static_cast<std::size_t>(stream.gcount()));
  }
  if (!stream.eof()) fail_io("cannot read ", io::path_text(path), ": ", io::system_reason());
  io::Bytes digest(file.checksum.size() / 2);
  EVP_DigestFinal_ex(hash.get(), digest.data(), nullptr);
  std::string digits;
  for (const int byte : digest) digits += join(std::hex, std::setfill('0'), std::setw(2), byte);
  return digits == file.checksum;
}

inline std::uint64_t size_on_disk(const fs::path& path) { return fs::exists(path) ? fs::file_size(path) : 0; }

/// Asks once for what `partial` lacks.
inline void append_rest(Http& http, const RemoteFile& file, const fs::path& partial) {
  std::uint64_t held = size_on_disk(partial);
  errno = 0;
  std::ofstream stream(partial, std::ios::binary | std::ios::app);
  const auto check_written = [&] {
    if (!stream.flush()) fail_io("cannot write ", io::path_text(partial), ": ", io::system_reason());
  };
  check_written();
  if (held >= file.size) return;

  constexpr std::uint64_t mega = 1'000'000;
  StatusLine line(shows_progress());
  bool first = true;
  const auto receive = [&](long status, std::string_view piece) {
    if (std::exchange(first, false) && status == 200) fs::resize_file(partial, held = 0);  // it ignored the range
    if (piece.size() > file.size - held) {
      fs::remove(partial);
      fail_io("the server sent more than the file's ", file.size, " bytes; the download was deleted");
    }
    stream << piece;
    check_written();
    const std::uint64_t before = std::exchange(held, held + piece.size());
    if (held / mega == before / mega) return;
    line.show(join("downloading ", io::printable(file.name), "  ", held / mega, '/', file.size / mega, " MB"));
  };
  http.send({file.url, held, receive, true});
}

/// Returns once `partial`, which must be ours alone, has the right checksum.
inline void download(Http& http, const Wait& wait, const RemoteFile& file, const fs::path& partial) {
  // What an earlier run left may be the damaged part, so that earns a second try.
  for (int tries = size_on_disk(partial) == 0 ? 1 : 2; tries > 0; --tries) {
    retrying(
        wait, [&] { append_rest(http, file, partial); }, [&] { return size_on_disk(partial); });
    if (has_checksum(partial, file)) return;
    fs::remove(partial);
  }
  fail_io("the download does not match its checksum, and was deleted");
}

}  // namespace purify::hub
