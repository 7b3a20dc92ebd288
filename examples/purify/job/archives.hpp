#pragma once
// A look at the start of each member of a tar, gzip or zip file, so that an archive of labels raises no alarm.

#include <zlib.h>

#include <charconv>
#include <functional>

#include "containers.hpp"

namespace purify {

/// Is given a member's name, first bytes and size.
using MemberTest = std::function<bool(const fs::path&, io::ByteView, std::uint64_t)>;

inline constexpr std::size_t member_head_bytes = std::size_t{1} << 16U;

/// Also for a gzip file of one member that is no tar. zlib reads a file that is not compressed as it is.
inline bool all_in_tar(const fs::path& path, const MemberTest& passes) {
  constexpr std::uint64_t block = 512;
  constexpr z_off_t most_unpacked = z_off_t{1} << 30U;
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) return false;
  const auto read = [&](std::uint64_t count) {
    io::Bytes bytes(count);
    bytes.resize(static_cast<std::size_t>(std::max(0, gzread(file.get(), bytes.data(), static_cast<unsigned>(count)))));
    return bytes;
  };
  io::Bytes header = read(block);
  if (!is_tar(header)) {
    io::append(header, read(member_head_bytes));
    return passes(path.stem(), header, header.size());
  }
  for (; is_tar(header) && header.size() == block; header = read(block)) {
    const std::string_view text = io::as_text(header);
    std::uint64_t size = 0;
    if (std::from_chars(text.data() + 124, text.data() + 136, size, 8).ec != std::errc{}) return false;
    const z_off_t next = gztell(file.get()) + static_cast<z_off_t>((size + block - 1) / block * block);
    const bool regular = text[156] == '0' || text[156] == '\0';
    const std::string_view name = text.substr(0, std::min<std::size_t>(text.find('\0'), 100));
    if (regular && !passes(name, read(std::min<std::uint64_t>(size, member_head_bytes)), size)) return false;
    if ((gzdirect(file.get()) == 0 && next > most_unpacked) || gzseek(file.get(), next, SEEK_SET) < 0) return false;
  }
  return header == io::Bytes(block);  // the mark of its end
}

inline io::Bytes inflate_start(io::Bytes packed) {
  io::Bytes start(member_head_bytes);
  z_stream stream{};
  stream.next_in = packed.data();
  stream.avail_in = static_cast<uInt>(packed.size());
  stream.next_out = start.data();
  stream.avail_out = static_cast<uInt>(start.size());
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const int result = inflate(&stream, Z_SYNC_FLUSH);
  inflateEnd(&stream);
  if (result < 0) fail("the archive is damaged");
  start.resize(stream.total_out);
  return start;
}

/// The offsets are those of PKWARE's APPNOTE, section 4.3.
inline bool all_in_zip(const fs::path& path, std::uint64_t file_size, const MemberTest& passes) {
  std::ifstream file(path, std::ios::binary);
  const auto read = [&](std::uint64_t offset, std::uint64_t count) {
    io::Bytes bytes(count);
    file.seekg(static_cast<std::streamoff>(offset)).read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
    if (!file) throw io::CutOff();
    return bytes;
  };
  const std::uint64_t tail_size = std::min<std::uint64_t>(file_size, 22 + 0xFFFF);
  const io::Bytes tail = read(file_size - tail_size, tail_size);
  const std::size_t end = io::as_text(tail).rfind("PK\5\6");
  if (end == std::string_view::npos) return false;
  std::uint64_t place = io::little_endian(tail, end + 16, 4);
  for (const std::uint64_t last = place + io::little_endian(tail, end + 12, 4); place < last;) {
    const io::Bytes entry = read(place, 46);
    const auto field = [&](std::size_t offset, std::size_t size) -> std::uint64_t {
      return io::little_endian(entry, offset, size);
    };
    const bool encrypted = (field(8, 2) & 1U) != 0;
    const bool stored = field(10, 2) == 0;
    if (!io::has_at(entry, 0, "PK\1\2") || encrypted || (!stored && field(10, 2) != Z_DEFLATED)) return false;
    const io::Bytes name = read(place + 46, field(28, 2));
    const io::Bytes local = read(field(42, 4), 30);
    const io::Bytes data = read(field(42, 4) + 30 + io::little_endian(local, 26, 2) + io::little_endian(local, 28, 2),
                                std::min<std::uint64_t>(field(20, 4), member_head_bytes));
    if (!passes(io::as_text(name), stored ? data : inflate_start(data), field(24, 4))) return false;
    place += 46 + name.size() + field(30, 2) + field(32, 2);
  }
  return true;
}

/// False too if the file is no such archive, or cannot be read to its end.
inline bool all_members_pass(const fs::path& path, io::ByteView head, std::uint64_t size,
                             const MemberTest& passes) try {
  if (is_zip(head)) return all_in_zip(path, size, passes);
  return (is_tar(head) || is_gzip(head)) && all_in_tar(path, passes);
} catch (const iwmf::Error&) {
  return false;
}

}  // namespace purify
