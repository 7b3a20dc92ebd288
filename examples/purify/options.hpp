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
  std::size_t threads = 1;
  std::size_t max_size = SIZE_MAX;
  Shard shard;
  iwmf::ImageLimits limits;
  iwmf::NpyOptions npy;
  bool skip_existing = false;
  bool copy_other = false;
  bool keep_names = false;
  bool json = false;
  bool quiet = false;
};

}  // namespace purify
