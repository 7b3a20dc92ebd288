#pragma once
// The two formats of torch.save: a zip archive since PyTorch 1.6, and before that pickles and storages in a row.

#include <array>
#include <iwmf/io/checkpoint/pickle.hpp>

namespace iwmf::detail::checkpoint {

inline bool is_zip(io::ByteView head) { return io::has_at(head, 0, "PK\3\4"); }

/// The directory of a zip archive (PKWARE's APPNOTE, 4.3), with the 64-bit records that large ones need.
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

[[noreturn]] inline void refuse_large_pickle() {
  fail("the pickle, which holds all but the tensors' values, is over the limit of ", max_pickle_bytes, " bytes");
}

/// "NAME/", the folder that holds everything. NAME is whatever the file was called when it was saved.
inline std::string find_torch_root(const ZipArchive& archive) {
  for (const auto& entry : archive.entries()) {
    std::string root = entry.first.substr(0, entry.first.find('/') + 1);
    if (!root.empty() && entry.first == root + "data.pkl") return root;
  }
  fail("this is a zip archive, but not one that torch.save wrote; unpack it first");
}

inline TensorIndex index_torch_zip(const SharedSource& source) {
  const ZipArchive archive(source);
  const std::string root = find_torch_root(archive);
  if (archive.entries().contains(root + "constants.pkl")) {
    fail("this is a TorchScript program, not a checkpoint; save the model's state_dict() instead");
  }
  if (archive.entries().contains(root + "byteorder")) {
    if (io::as_text(source->read(archive.locate(root + "byteorder").offset, 3)) == "big") {
      fail("the file was saved on a big-endian machine, which is not supported");
    }
  }
  const ByteRange place = archive.locate(root + "data.pkl");
  if (place.size > max_pickle_bytes) refuse_large_pickle();
  const io::Bytes pickle = source->read(place.offset, place.size);
  PickleReader reader(pickle);
  const NodeId object = reader.next();
  const auto locate = [&](const std::string& key) { return archive.locate(root + "data/" + key); };
  return TensorCollector(reader.graph(), source, locate).collect(object);
}

/// Whether the file starts with the pickle of torch's magic number, or ends inside it.
inline bool is_torch_legacy(io::ByteView head) {
  constexpr std::string_view magic = "\x8A\x0A\x6C\xFC\x9C\x46\xF9\x20\x6A\xA8\x50\x19";
  if (head.size() < 16 || head[0] != 0x80) return false;
  const std::size_t start = head[2] == 0x95 ? 11 : 2;  // protocols 4 and 5 begin with a frame
  return magic.starts_with(io::as_text(head).substr(start, magic.size()));
}

/// Each storage is a count and its elements, in the order of the last pickle's keys. Only the object's pickle has
/// their types.
inline std::map<std::string_view, ByteRange> place_storages(const Source& source, const PickleReader& reader,
                                                            NodeId keys) {
  const PickleGraph& graph = reader.graph();
  std::map<std::string_view, std::string_view> types;
  for (const PickleNode& node : graph.nodes()) {
    if (node.kind != NodeKind::persistent || graph[graph.item(node.arguments, 0)].text != "storage") continue;
    types[graph[graph.item(node.arguments, 2)].text] = graph.short_name(graph.item(node.arguments, 1));
  }
  std::map<std::string_view, ByteRange> places;
  std::uint64_t offset = reader.position();
  for (const NodeId id : graph[keys].items) {
    const std::string_view key = graph[id].text;
    if (!types.contains(key) || places.contains(key)) fail("the file is damaged: its list of storages is wrong");
    const std::uint64_t size =
        checked_product(little_endian64(source.read(offset, 8), 0), storage_type(types[key]).width);
    source.check_holds(offset + 8, size);
    places[key] = {offset + 8, size};
    offset += 8 + size;
  }
  return places;
}

inline TensorIndex index_torch_legacy(const SharedSource& source) {
  const io::Bytes pickles = source->head(max_pickle_bytes);  // nothing says where they end
  PickleReader reader(pickles);
  std::array<NodeId, 5> parts{};  // the magic number, the version, the machine, the object, the storages' keys
  try {
    for (NodeId& part : parts) part = reader.next();
  } catch (const io::CutOff&) {
    if (source->size() > max_pickle_bytes) refuse_large_pickle();
    throw;
  }
  const auto places = place_storages(*source, reader, parts[4]);
  const auto locate = [&](const std::string& key) {
    if (!places.contains(key)) fail("the file is damaged: it lacks the storage ", excerpt(key));
    return places.at(key);
  };
  return TensorCollector(reader.graph(), source, locate).collect(parts[3]);
}

}  // namespace iwmf::detail::checkpoint
