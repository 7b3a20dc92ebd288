#pragma once
// The two formats of torch.save: a zip archive since PyTorch 1.6, and before that pickles and storages in a row.

#include <array>
#include <iwmf/io/checkpoint/pickle.hpp>
#include <iwmf/io/checkpoint/pickled_tensors.hpp>
#include <iwmf/io/checkpoint/zip.hpp>

namespace iwmf::detail::checkpoint {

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
