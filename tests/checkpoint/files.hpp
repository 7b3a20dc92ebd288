#pragma once
// Files of seeded weights, and loading a file to compare it with PyTorch.

#include <checkpoint/scratch.hpp>
#include <checkpoint/seeded.hpp>

namespace files {

inline const checkpoint::StoredTensor& expected(const std::string& name) {
  static const auto outputs = seeded::read_references(fixture("outputs.safetensors"));
  return outputs.at(name);
}

inline checkpoint::TensorIndex index_of(const std::string& bytes) {
  return checkpoint::index_source(std::make_shared<checkpoint::Source>(io::as_bytes(bytes)));
}

/// A safetensors file with this header, whether or not it is a valid one.
inline std::string with_header(const std::string& header, const std::string& data = "") {
  io::Bytes length;
  io::append_little_endian(length, header.size(), 8);
  return std::string(io::as_text(length)) + header + data;
}

/// A safetensors file of seeded weights, from an object of names and shapes.
inline std::string seeded_file(const Json& shapes, const std::string& prefix = "") {
  Json header;
  std::string data;
  for (auto entry = shapes.begin(); entry != shapes.end(); ++entry) {
    const std::vector<float> values = seeded::weight(entry.key(), entry->get<std::vector<std::size_t>>());
    const std::size_t begin = data.size();
    data.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float));
    header[prefix + entry.key()] = {{"dtype", "F32"}, {"shape", *entry}, {"data_offsets", {begin, data.size()}}};
  }
  return with_header(header.dump(), data);
}

/// The names and shapes of a fixture's tensors.
inline Json shapes_of(const std::string& name) {
  Json shapes;
  for (const auto& tensor : checkpoint::index_weights(fixture(name))) shapes[tensor.first] = tensor.second.shape;
  return shapes;
}

inline std::string refusal(const fs::path& path, const iwmf::LoadOptions& options = {}) {
  return failure([&] { iwmf::load_unet(path, options); });
}

/// How far a loaded network is from what PyTorch computed, as a share of the RMS.
inline double error(const fs::path& path, const std::string& output, const iwmf::LoadOptions& options = {}) {
  return seeded::error(iwmf::load_unet(path, options), expected(output));
}

}  // namespace files
