#pragma once
// The directory of a zip archive (PKWARE's APPNOTE, 4.3), with the 64-bit records that large ones need.

#include <iwmf/io/checkpoint/stored_tensor.hpp>

namespace iwmf::detail::checkpoint {

inline bool is_zip(io::ByteView head) { return io::has_at(head, 0, "PK\3\4"); }

class ZipArchive {
 public:
  struct Entry {
    std::uint64_t header = 0, size = 0;
    bool compressed = false;
  };

  explicit ZipArchive(SharedSource source) : source_(std::move(source)) {
    constexpr std::uint64_t max_directory_bytes = std::uint64_t{32} << 20U;
    const ByteRange place = find_directory();
    if (place.size > max_directory_bytes)
      fail("the zip directory is over the limit of ", max_directory_bytes, " bytes");
    const io::Bytes directory = source_->read(place.offset, place.size);
    for (io::ByteView rest = directory; !rest.empty();) rest = rest.subspan(add_entry(rest));
  }

  [[nodiscard]] const std::map<std::string, Entry>& entries() const { return entries_; }

  /// Where an entry's bytes lie in the file.
  [[nodiscard]] ByteRange locate(const std::string& name) const {
    const auto found = entries_.find(name);
    if (found == entries_.end()) fail("the file is damaged: its archive lacks ", excerpt(name));
    const Entry& entry = found->second;
    if (entry.compressed) fail("the archive is compressed, which torch.save never does; load and save it with PyTorch");
    const io::Bytes header = source_->read(entry.header, 30);
    if (!is_zip(header)) damaged();
    const ByteRange place{entry.header + 30 + io::little_endian(header, 26, 2) + io::little_endian(header, 28, 2),
                          entry.size};
    source_->check_holds(place.offset, place.size);
    return place;
  }

 private:
  [[noreturn]] static void damaged() { fail("the file is damaged: its zip directory is wrong"); }

  [[nodiscard]] ByteRange find_directory() const {
    constexpr std::size_t end_size = 22;
    constexpr std::size_t locator_size = 20;
    const io::Bytes tail = source_->tail(locator_size + end_size + 0xFFFF);
    for (std::size_t comment = 0; comment + end_size <= tail.size(); ++comment) {
      const std::size_t end = tail.size() - end_size - comment;
      if (!io::has_at(tail, end, "PK\5\6") || io::little_endian(tail, end + 20, 2) != comment) continue;
      if (end < locator_size || !io::has_at(tail, end - locator_size, "PK\6\7")) {
        return {io::little_endian(tail, end + 16, 4), io::little_endian(tail, end + 12, 4)};
      }
      const io::Bytes wide_end = source_->read(little_endian64(tail, end - locator_size + 8), 56);
      if (!io::has_at(wide_end, 0, "PK\6\6")) damaged();
      return {little_endian64(wide_end, 48), little_endian64(wide_end, 40)};
    }
    fail("the file is cut off: the directory at the end of its zip archive is missing");
  }

  /// The extra field with the values that 32 bits cannot hold; empty if there is none.
  static io::ByteView wide_values(io::ByteView extras) {
    while (extras.size() >= 4) {
      const io::ByteView field = io::slice(extras, 4, io::little_endian(extras, 2, 2));
      if (io::little_endian(extras, 0, 2) == 1) return field;
      extras = extras.subspan(4 + field.size());
    }
    return {};
  }

  /// Returns the length of the record.
  std::size_t add_entry(io::ByteView record) {
    if (!io::has_at(record, 0, "PK\1\2")) damaged();
    const io::ByteView name = io::slice(record, 46, io::little_endian(record, 28, 2));
    const io::ByteView extras = io::slice(record, 46 + name.size(), io::little_endian(record, 30, 2));
    io::ByteView wide = wide_values(extras);
    const auto field = [&](std::size_t offset) {
      std::uint64_t value = io::little_endian(record, offset, 4);
      if (value != 0xFFFFFFFF) return value;
      value = little_endian64(wide, 0);
      wide = wide.subspan(8);
      return value;
    };
    Entry& entry = entries_[std::string(io::as_text(name))];
    entry.compressed = io::little_endian(record, 10, 2) != 0;
    entry.size = field(24);
    field(20);  // the compressed size comes between them
    entry.header = field(42);
    return io::slice(record, 0, 46 + name.size() + extras.size() + io::little_endian(record, 32, 2)).size();
  }

  SharedSource source_;
  std::map<std::string, Entry> entries_;
};

}  // namespace iwmf::detail::checkpoint
