#pragma once
// What a file on disk is, and the type of its output.

#include <fnmatch.h>

#include <iwmf/io/file_kind.hpp>

#include "../options.hpp"

namespace purify {

using io::named_as_image;

struct FileType {
  io::FileKind kind = io::FileKind::other;
  std::optional<io::Format> format{};

  [[nodiscard]] bool is_image() const { return kind >= io::FileKind::refused; }
};

/// `name` is its path under INPUT.
inline FileType type_of_file(const fs::path& path, const fs::path& name, const Options& options) {
  std::error_code error;
  if (fs::is_other(path, error) || fs::is_directory(path, error)) return {};  // opening a pipe could wait for ever
  std::ifstream file(path, std::ios::binary);
  const auto read = [&](std::uint64_t offset, std::size_t count) {
    io::Bytes bytes(count);
    file.clear();
    file.seekg(static_cast<std::streamoff>(offset)).read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
    bytes.resize(static_cast<std::size_t>(file.gcount()));
    return bytes;
  };
  return {io::kind_of_file(name, fs::file_size(path, error), read, options.npy.layout),
          io::format_of_content(read(0, io::signature_bytes))};
}

/// A pattern stands for a whole name, a folder on the way to it, or its end from a slash or a dot.
inline bool matches(const std::string& name, const std::vector<std::string>& patterns) {
  return std::any_of(patterns.begin(), patterns.end(), [&](const std::string& pattern) {
    const std::string glob = join("*[/.]", trimmed(pattern, "./"), "/*");
    return fnmatch(glob.c_str(), join('/', name, '/').c_str(), FNM_CASEFOLD | FNM_NOESCAPE) == 0;
  });
}

/// The type of an output whose name is the command's to choose. Lossy saving would change the result.
inline io::Format output_format(std::optional<io::Format> input, const Options& options) {
  const io::Format own = input.value_or(io::Format::png);
  const bool lossless = io::is_writable(own) && own != io::Format::jpeg && own != io::Format::webp;
  return options.format.value_or(lossless || options.keep_names ? own : io::Format::png);
}

}  // namespace purify
