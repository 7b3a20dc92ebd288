#pragma once
// Writes outputs whole or not at all, while other runs may be writing the same ones. Until it is whole, an output is
// a hidden file that no other run uses, locked for as long as its writer lives.

#include <iostream>
#include <iwmf/core/image_id.hpp>
#include <map>
#include <mutex>

#include "../descriptor.hpp"
#include "../options.hpp"

namespace purify {

inline bool is_partial_file(std::string_view name) { return name.starts_with(".iwmf-") && name.ends_with(".tmp"); }

/// The first half of the tag in the names of an output's partial files.
inline std::uint64_t tag_of(const fs::path& output) { return iwmf::image_id(output.filename().string()) >> 32U | 1U; }

/// Makes the folder of an output, and finds out before the work that it cannot be written.
inline void prepare_output(const fs::path& path) {
  if (is_standard_stream(path)) return;
  const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail("cannot make its folder: ", error.message());
  if (is_folder(path)) fail("cannot write the file: a folder has this name");
  if (access((is_there(path) ? path : folder).c_str(), W_OK) != 0) fail("cannot write the file: ", io::system_reason());
}

inline void replace_output(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  if (is_standard_stream(path)) {
    write(std::cout);
    if (!std::cout.flush()) fail("cannot write the file: ", io::system_reason());
    return;
  }
  const fs::path target = real_path(path);
  const std::uint64_t tag = tag_of(target) << 32U | io::random_tag() >> 32U;
  Descriptor partial;
  io::replace_file(path, tag, [&](std::ostream& stream) {
    partial.open(target.parent_path() / join(".iwmf-", std::hex, tag, ".tmp"), O_WRONLY);
    partial.lock(LOCK_EX);  // if the file system has no locks, no one can take it for abandoned either
    write(stream);
  });
}

inline void write_output(const fs::path& path, io::ByteView bytes) {
  replace_output(path, [&](std::ostream& stream) { stream << io::as_text(bytes); });
}

inline void copy_file_whole(const fs::path& input, const fs::path& output) {
  errno = 0;
  std::ifstream source(input, std::ios::binary);
  if (!source) fail(io::path_text(input), ": cannot open the file: ", io::system_reason());
  io::naming(output, [&] {
    prepare_output(output);
    replace_output(output, [&](std::ostream& target) {
      for (std::string block(std::size_t{1} << 16U, '\0'); source && target;) {
        source.read(block.data(), std::ssize(block));
        target.write(block.data(), source.gcount());
      }
      if (source.bad()) fail("cannot read ", io::path_text(input), ": ", io::system_reason());
    });
  });
}

/// The partial files that killed runs have left. Its members may be called from many threads.
class Leftovers {
 public:
  /// Only those of this output: where locks do not reach other machines, another shard's would look abandoned.
  void clear(const fs::path& output) {
    if (is_standard_stream(output)) return;
    const fs::path target = real_path(output);
    const std::lock_guard lock(mutex_);
    const auto [partials, is_new] = by_folder_.try_emplace(target.parent_path());
    std::error_code ignored;
    for (const auto& entry : is_new ? fs::directory_iterator(partials->first, ignored) : fs::directory_iterator()) {
      if (is_partial_file(entry.path().filename().string())) partials->second.push_back(entry.path());
    }
    for (const fs::path& path : partials->second) {
      Descriptor file;
      // An empty one may be about to be locked.
      if (path.filename().string().starts_with(join(".iwmf-", std::hex, tag_of(target))) &&
          !fs::is_empty(path, ignored) && file.open(path, O_RDONLY | O_NONBLOCK) && file.lock(LOCK_SH | LOCK_NB)) {
        fs::remove(path, ignored);
      }
    }
  }

 private:
  std::mutex mutex_;
  std::map<fs::path, std::vector<fs::path>> by_folder_;
};

}  // namespace purify
