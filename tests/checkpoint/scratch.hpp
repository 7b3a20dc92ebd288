#pragma once
// Fixtures, and scratch copies of them to spoil.

#include <iwmf/io/checkpoint/json.hpp>
#include <support/catch.hpp>

namespace files {

namespace fs = std::filesystem;
namespace io = iwmf::detail::io;
namespace checkpoint = iwmf::detail::checkpoint;
using checkpoint::Json;

inline fs::path fixture(const std::string& name) { return fs::path(IWMF_TEST_DATA "/checkpoints/files") / name; }

inline std::string read(const fs::path& path) {
  return std::string(io::as_text(io::InputFile(path).take_all(1U << 30U)));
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

}  // namespace files
