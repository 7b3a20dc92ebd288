#pragma once
// What the command line says about files and jobs. The method's own options are in methods.hpp.

#include <filesystem>
#include <iwmf/io/npy.hpp>
#include <optional>
#include <vector>

#include "text.hpp"

namespace purify {

namespace fs = std::filesystem;
namespace io = iwmf::io;

/// Standard input or output. A file of this name is ./-
inline bool is_standard_stream(const fs::path& path) { return path.native() == "-"; }

inline bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return !is_standard_stream(path) && fs::is_directory(path, ignored);
}

inline bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

/// Absolute, and with no slash at its end.
inline fs::path whole_path(const fs::path& path) {
  const fs::path whole = fs::absolute(path).lexically_normal();
  return whole.has_filename() ? whole : whole.parent_path();
}

/// One spelling for all the ways to a file, whether it exists or not.
inline fs::path real_path(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(fs::absolute(path), error);
  return whole_path(error ? path : real);
}

struct Shard {
  std::size_t index = 0;
  std::size_t count = 1;
  std::size_t local_rank = 0;  ///< Among the shards on this machine, if a launcher says.
};

struct Options {
  std::vector<fs::path> inputs;
  fs::path output;
  fs::path compare;  ///< Empty for no picture.
  std::optional<io::Format> format;
  std::optional<int> quality;
  std::uint64_t seed = 0;
  std::size_t threads = 0;
  std::size_t max_size = SIZE_MAX;
  Shard shard;
  iwmf::ImageLimits limits;
  iwmf::NpyOptions npy;
  std::vector<std::string> copy, purify;  ///< Patterns.
  bool skip_existing = false;
  bool copy_other = false;
  bool keep_names = false;
  bool json = false;
  bool quiet = false;

  /// The output is to stand in for the input, beside its labels.
  [[nodiscard]] bool is_data_set() const { return copy_other || keep_names || !copy.empty(); }
};

}  // namespace purify
