#pragma once
// What must hold for any bytes at all. The fuzzers and the seeded property tests share it.

#include <iwmf/io/checkpoint/open.hpp>

namespace any_bytes {

namespace io = iwmf::detail::io;
namespace checkpoint = iwmf::detail::checkpoint;

/// Whether the work accepted its input. The only other allowed outcome is an Error of one short, printable line.
template <class Work>
bool accepts(const Work& work) {
  try {
    work();
    return true;
  } catch (const iwmf::Error& error) {
    const std::string message = error.what();
    if (message.size() > 4000 || io::printable(message) != message) throw std::logic_error("a bad message: " + message);
    return false;
  }
}

/// A tensor of an accepted file lies inside it, and has as many values as its shape says.
inline void check_tensors(const checkpoint::TensorIndex& tensors) {
  for (const auto& entry : tensors) {
    const checkpoint::StoredTensor& tensor = entry.second;
    const std::uint64_t bytes = tensor.span() * checkpoint::float_width(tensor.type);
    if (bytes != 0 && tensor.offset + bytes > tensor.source->size())
      throw std::logic_error("a tensor outside its file");
    accepts([&] {
      if (checkpoint::read_values(tensor).size() != checkpoint::count_elements(tensor.shape)) {
        throw std::logic_error("the wrong number of values");
      }
    });
  }
}

inline bool read_weight_file(io::ByteView bytes) {
  checkpoint::TensorIndex tensors;
  if (!accepts([&] { tensors = checkpoint::index_source(std::make_shared<checkpoint::Source>(bytes)); })) return false;
  check_tensors(tensors);
  accepts([&] {
    const iwmf::LoadOptions options{.groups = 2, .head_width = 3};
    const checkpoint::Weights weights(checkpoint::select_state_dict(tensors, {}), options.max_parameters);
    iwmf::detail::check_config(checkpoint::infer_config(weights, options));
  });
  return true;
}

/// A pickle with no archive round it, whose every storage is the same 256 bytes.
inline bool read_pickle(io::ByteView bytes) {
  static const auto source = std::make_shared<checkpoint::Source>(io::Bytes(256));
  return accepts([&] {
    checkpoint::PickleReader reader(bytes);
    const checkpoint::NodeId root = reader.next();
    const auto locate = [](const std::string&) { return checkpoint::ByteRange{0, source->size()}; };
    check_tensors(checkpoint::TensorCollector(reader.graph(), source, locate).collect(root));
  });
}

/// As each of the JSON files of a model.
inline bool read_config(io::ByteView bytes) {
  checkpoint::Json json;
  if (!accepts([&] { json = checkpoint::parse_json_object(bytes); })) return false;
  iwmf::detail::UnetConfig config;
  const bool network = accepts([&] { iwmf::detail::check_config(checkpoint::parse_unet_config(json)); });
  const bool scheduler = accepts([&] { checkpoint::apply_scheduler_config(json, {}, config); });
  const bool shards = accepts([&] { checkpoint::shard_names(json); });
  return network || scheduler || shards;
}

}  // namespace any_bytes
