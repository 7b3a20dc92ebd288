#pragma once

#include <unistd.h>

#include "task.hpp"

namespace purify {

/// Makes the folder of an output, and finds out before the work that it cannot be written.
inline void prepare_output(const fs::path& path) {
  const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail("cannot make its folder: ", error.message());
  if (fs::is_directory(path, error)) fail("cannot write the file: a folder has this name");
  if (access((fs::exists(path, error) ? path : folder).c_str(), W_OK) != 0) {
    fail("cannot write the file: ", io::system_reason());
  }
}

/// The temporary file is named after the output, so that a resumed job replaces any that a kill has left.
inline void write_output(const fs::path& path, io::ByteView bytes) {
  io::write_file(path, bytes, name_hash(path.filename().string()));
}

inline void copy_other(const Task& task) {
  errno = 0;
  std::ifstream source(task.input, std::ios::binary);
  if (!source) fail(io::path_text(task.input), ": cannot open the file: ", io::system_reason());
  io::naming(task.output, [&] {
    prepare_output(task.output);
    io::replace_file(task.output, name_hash(task.output.filename().string()), [&](std::ostream& target) {
      std::vector<char> block(std::size_t{1} << 16U);
      while (source && target) {
        source.read(block.data(), std::ssize(block));
        target.write(block.data(), source.gcount());
      }
      if (source.bad()) fail("cannot read ", io::path_text(task.input), ": ", io::system_reason());
    });
  });
}

}  // namespace purify
