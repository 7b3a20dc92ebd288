#pragma once
// Fixtures, and scratch copies of them to spoil.

#include <checkpoint/seeded.hpp>
#include <support/catch.hpp>

namespace files {

namespace fs = std::filesystem;
namespace io = iwmf::detail::io;
namespace checkpoint = iwmf::detail::checkpoint;
using checkpoint::Json;

inline fs::path fixture(const std::string& name) { return fs::path(IWMF_TEST_DATA "/checkpoints/files") / name; }

inline const checkpoint::StoredTensor& expected(const std::string& name) {
  static const auto outputs = seeded::read_references(fixture("outputs.safetensors"));
  return outputs.at(name);
}

inline std::string read(const fs::path& path) {
  return std::string(io::as_text(io::InputFile(path).take_all(1U << 30U)));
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

class Scratch {
 public:
  Scratch() { fs::create_directories(path_); }
  explicit Scratch(const std::string& folder) { fs::copy(fixture(folder), path_, fs::copy_options::recursive); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  [[nodiscard]] const fs::path& path() const { return path_; }

  fs::path write(const std::string& name, const std::string& bytes) const {
    fs::path file = path_ / checkpoint::path_of(name);
    fs::create_directories(file.parent_path());
    io::write_file(file, io::as_bytes(bytes));
    return file;
  }

  void set(const std::string& name, const Json& changes) const {
    Json json = Json::parse(read(path_ / name));
    json.update(changes);
    write(name, json.dump());
  }

 private:
  fs::path path_ = fs::temp_directory_path() / iwmf::detail::join("iwmf-checkpoint-", std::hex, io::random_tag());
};

/// The message that the work fails with, which must be one line.
template <class Work>
std::string failure(const Work& work) {
  try {
    work();
  } catch (const iwmf::Error& error) {
    std::string message = error.what();
    CHECK(io::printable(message) == message);
    return message;
  }
  return "no error";
}

inline std::string refusal(const fs::path& path, const iwmf::LoadOptions& options = {}) {
  return failure([&] { iwmf::load_unet(path, options); });
}

/// How far a loaded network is from what PyTorch computed, as a share of the RMS.
inline double error(const fs::path& path, const std::string& output, const iwmf::LoadOptions& options = {}) {
  return seeded::error(iwmf::load_unet(path, options), expected(output));
}

}  // namespace files
