#pragma once
// The files of one folder: what each is, and the name and type of its output.

#include <fnmatch.h>

#include <iwmf/io/file_kind.hpp>
#include <map>

#include "../options.hpp"
#include "output.hpp"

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

class Folder {
 public:
  /// Lists a folder, which is at `relative` under INPUT.
  Folder(fs::path path, fs::path relative) : path_(std::move(path)), relative_(std::move(relative)) {
    std::error_code error;
    for (fs::directory_iterator entry(path_, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      std::string name = entry->path().filename().string();
      if (is_partial_file(name)) continue;
      std::error_code ignored;
      // A hidden folder, such as .ipynb_checkpoints, is not data. It counts as one skipped file.
      (entry->is_directory(ignored) && !name.starts_with('.') ? folders_ : files_).push_back(std::move(name));
    }
    if (error) fail("cannot read the folder: ", error.message());
    std::sort(files_.begin(), files_.end());  // every shard must see one order
    std::sort(folders_.begin(), folders_.end());
  }

  /// The inputs of a command line, by name, as if they lay in one folder.
  explicit Folder(std::map<std::string, fs::path> inputs) : inputs_(std::move(inputs)) {
    for (const auto& [name, path] : inputs_) (is_folder(path) ? folders_ : files_).push_back(name);
  }

  [[nodiscard]] const std::vector<std::string>& files() const { return files_; }
  [[nodiscard]] const std::vector<std::string>& folders() const { return folders_; }
  [[nodiscard]] const fs::path& relative() const { return relative_; }
  [[nodiscard]] bool is_command_line() const { return !inputs_.empty(); }
  [[nodiscard]] fs::path path_of(const std::string& name) const {
    return is_command_line() ? inputs_.at(name) : path_ / name;
  }

  /// The name with the extension of `format`. If a neighbour could get the same, the old extension stays in it.
  /// It depends on the input alone, so that shards and resumed jobs agree.
  [[nodiscard]] std::string output_name(const std::string& name, io::Format format, const Options& options) const {
    if (options.keep_names || io::format_of_extension(io::lower_extension(name)) == format) return name;
    constexpr std::array extensions{".png", ".jpg", ".bmp", ".ppm", ".webp", ".npy"};
    const std::string extension = extensions.at(static_cast<std::size_t>(format));
    const std::string stem = stem_of(name);
    if (stem != name && !is_held(stem, extension) && !has_rival(name, format, options)) return stem + extension;
    std::string longer = name;
    while (is_held(longer, extension)) longer += extension;
    return longer + extension;
  }

  /// Whether one of its entries could have an output of this name.
  [[nodiscard]] bool has_source_of(const std::string& output) const {
    const std::string stem = stem_of(output);
    const auto near = starting_with(files_, stem + '.');
    return is_there(path_ / output) || std::binary_search(files_.begin(), files_.end(), stem) ||
           (stem != output && std::any_of(near.begin(), near.end(), named_as_image));
  }

 private:
  /// The 001 of scan.001 is part of its name.
  static std::string stem_of(const std::string& name) {
    return named_as_image(name) ? fs::path(name).stem().string() : name;
  }

  static std::span<const std::string> starting_with(const std::vector<std::string>& names, const std::string& prefix) {
    const auto first = std::lower_bound(names.begin(), names.end(), prefix);
    return {first,
            std::partition_point(first, names.end(), [&](const auto& name) { return name.starts_with(prefix); })};
  }

  /// Whether an entry has this name already. Many file systems take a.PNG and a.png for one.
  [[nodiscard]] bool is_held(const std::string& stem, const std::string& extension) const {
    const auto holds = [&](const std::vector<std::string>& names) {
      const auto near = starting_with(names, stem + '.');
      return std::any_of(near.begin(), near.end(), [&](const std::string& name) {
        return io::lower_case(name.substr(stem.size())) == extension;
      });
    };
    return holds(files_) || holds(folders_);
  }

  /// Whether another image may become the same stem with the extension of `format`.
  [[nodiscard]] bool has_rival(const std::string& name, io::Format format, const Options& options) const {
    const auto becomes_format = [&](const std::string& other) {
      const FileType type = type_of_file(path_of(other), relative_ / other, options);
      return type.is_image() && output_format(type.format, options) == format;
    };
    const std::string stem = stem_of(name);
    if (std::binary_search(files_.begin(), files_.end(), stem) && becomes_format(stem)) return true;
    const auto near = starting_with(files_, stem + '.');
    return std::any_of(near.begin(), near.end(), [&](const std::string& other) {
      return other != name && stem_of(other) == stem && becomes_format(other);
    });
  }

  fs::path path_, relative_;
  std::map<std::string, fs::path> inputs_;
  std::vector<std::string> files_, folders_;
};

}  // namespace purify
