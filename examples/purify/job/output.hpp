#pragma once
// Writes outputs whole or not at all, while other runs may be writing the same ones.

#include <map>
#include <mutex>

#include "partial_file.hpp"

namespace purify {

/// Makes the folder of an output, and finds out before the work that it cannot be written.
inline void prepare_output(const fs::path& path) {
  if (is_standard_stream(path)) return;
  const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail("cannot make its folder: ", error.message());
  if (fs::is_directory(path, error)) fail("cannot write the file: a folder has this name");
  if (access((fs::exists(path, error) ? path : folder).c_str(), W_OK) != 0) cannot_write();
}

/// Where a link leads, so that it stays a link.
inline fs::path link_target(const fs::path& path) {
  std::error_code error;
  const fs::path target = fs::canonical(path, error);
  return error ? fs::absolute(path) : target;
}

/// Calls `write` with the descriptor to write to.
template <class Write>
void replace_output(const fs::path& path, const Write& write) {
  if (is_standard_stream(path)) return write(STDOUT_FILENO);
  std::error_code ignored;
  if (fs::is_other(path, ignored)) {  // a device or a pipe must stay one
    const Descriptor device(open(path.c_str(), O_WRONLY));
    if (device.number < 0) cannot_write();
    return write(device.number);
  }
  PartialFile partial(link_target(path));
  write(partial.descriptor());
  partial.finish();
}

inline void write_output(const fs::path& path, io::ByteView bytes) {
  replace_output(path, [&](int target) { write_all(target, bytes); });
}

inline void copy_other(const Task& task) {
  errno = 0;
  std::ifstream source(task.input, std::ios::binary);
  if (!source) fail(io::path_text(task.input), ": cannot open the file: ", io::system_reason());
  io::naming(task.output, [&] {
    prepare_output(task.output);
    replace_output(task.output, [&](int target) {
      for (std::string block(std::size_t{1} << 16U, '\0'); source;) {
        source.read(block.data(), std::ssize(block));
        write_all(target, io::as_bytes(block).first(static_cast<std::size_t>(source.gcount())));
      }
      if (source.bad()) fail("cannot read ", io::path_text(task.input), ": ", io::system_reason());
    });
  });
}

/// The partial files that killed runs have left. Its members may be called from many threads.
class Leftovers {
 public:
  /// Only those of this output: where locks do not reach other machines, another shard's would look abandoned.
  void clear(const fs::path& output) {
    if (is_standard_stream(output)) return;
    const fs::path target = link_target(output);
    const std::lock_guard lock(mutex_);
    for (const std::string& name : partial_files_in(target.parent_path())) {
      if (PartialFile::belongs_to(name, target)) PartialFile::remove_if_abandoned(target.parent_path() / name);
    }
  }

 private:
  const std::vector<std::string>& partial_files_in(const fs::path& folder) {
    const auto [known, added] = by_folder_.try_emplace(folder.string());
    if (!added) return known->second;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      std::string name = entry->path().filename().string();
      if (PartialFile::is_named_so(name)) known->second.push_back(std::move(name));
    }
    return known->second;
  }

  std::mutex mutex_;
  std::map<std::string, std::vector<std::string>> by_folder_;
};

}  // namespace purify
