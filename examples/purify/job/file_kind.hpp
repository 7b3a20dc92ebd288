#pragma once
// Which of a folder's files are images.

#include "../options.hpp"

namespace purify {

/// Whether the name promises an image, of a type that can be read or not.
inline bool named_as_image(const fs::path& name) {
  static constexpr std::array<std::string_view, 13> refused{".avif", ".dcm", ".dng", ".exr", ".gif",  ".heic", ".heif",
                                                            ".jp2",  ".jxl", ".npz", ".tga", ".tiff", ".tif"};
  if (name.filename().string().starts_with("._")) return false;  // macOS keeps the attributes of x.jpg in ._x.jpg
  const std::string extension = io::lower_extension(name);
  return io::format_of_extension(extension) || std::find(refused.begin(), refused.end(), extension) != refused.end();
}

struct FileKind {
  /// Also true of an image that is broken or of a refused type, which must fail, not be skipped or copied unpurified.
  bool image = false;
  std::optional<io::Format> format{};
};

inline FileKind kind_of_file(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_other(path, ignored)) return {};  // opening a pipe could wait for ever
  try {
    io::InputFile file(path);
    const io::ByteView head = file.head(io::signature_bytes);
    const auto format = io::format_of_content(head);
    if (!format) return {named_as_image(path) || !io::foreign_format(head).empty() || io::is_npz(head)};
    const bool labels =
        *format == io::Format::npy && io::parse_npy_header(file.head(io::max_npy_header_bytes)).shape.size() < 2;
    return labels ? FileKind{} : FileKind{true, format};
  } catch (const iwmf::Error&) {
    return {named_as_image(path)};  // reading it in earnest will say what is wrong
  }
}

/// The type of an output whose name is the command's to choose. Lossy saving would change the result.
inline io::Format output_format(const FileKind& kind, const Options& options) {
  const io::Format own = kind.format.value_or(io::Format::png);
  const bool kept = io::is_writable(own) && own != io::Format::jpeg && own != io::Format::webp;
  return options.format.value_or(kept ? own : io::Format::png);
}

inline std::string usual_extension(io::Format format) {
  constexpr std::array extensions{".png", ".jpg", ".bmp", ".ppm", ".webp", ".npy"};
  return extensions.at(static_cast<std::size_t>(format));
}

}  // namespace purify
