#pragma once
// Which of a folder's files are images.

#include "../codecs/picture.hpp"
#include "archives.hpp"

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
  std::string unpurified{};  ///< Of a file that is not an image: how it may hold some.
};

/// PBM: comments, a width, a height, and then only zeros and ones.
inline bool is_plain_bitmap(std::string_view head) {
  std::istringstream text{std::string(head.substr(2))};
  std::string rest;
  while ((text >> std::ws).peek() == '#') std::getline(text, rest);
  std::size_t width = 0;
  std::size_t height = 0;
  return text >> width >> height >> std::ws && std::getline(text, rest, '\0') &&
         rest.find_first_not_of("01 \t\r\n") == std::string::npos &&
         rest.size() >= std::min<std::size_t>(width * height, 64);
}

/// Whether text that starts like an image, as a line about "P2 51" or "GIF89a" does, is one from end to end.
inline bool is_image_as_text(io::InputFile& file, const iwmf::ImageLimits& limits) try {
  const io::ByteView head = file.head(io::signature_bytes);
  if (io::has_at(head, 0, "P1")) return is_plain_bitmap(io::as_text(head));
  if (io::format_of_content(head) != io::Format::pnm) return false;
  decode_picture(file.head(limits.max_file_bytes), limits);
  return true;
} catch (const iwmf::Error&) {
  return false;
}

inline bool starts_like_image(io::ByteView head) {
  if (is_tfrecord(head) || is_tar(head)) return false;  // these start with a length and a name, which may be anything
  const bool two_bytes_only = io::has_at(head, 0, "\xFF\x0A");  // JPEG XL's signature, or the labels 255 and 10
  return io::format_of_content(head) || (!io::foreign_format(head).empty() && !two_bytes_only);
}

/// For a member of an archive.
inline bool holds_no_image(const fs::path& name, io::ByteView head, std::uint64_t size) {
  if (io::format_of_content(head) == io::Format::npy) return kind_of_array(head, size, {}) == ArrayKind::labels;
  return !named_as_image(name) && (is_text(head) || !starts_like_image(head)) && container_name(head, size).empty();
}

/// `named` is true of a file that the command line names.
inline FileKind kind_of_file(const fs::path& path, bool named, const Options& options) {
  constexpr std::size_t array_head_bytes = std::size_t{16} << 20U;
  std::error_code ignored;
  if (fs::is_other(path, ignored)) return {};  // opening a pipe could wait for ever
  try {
    io::InputFile file(path);
    const auto format = io::format_of_content(file.head(io::signature_bytes));
    if (format == io::Format::npy) {
      const ArrayKind kind = kind_of_array(file.head(array_head_bytes), file.size(), options.npy);
      // Where nothing is copied, no label can be spoilt by purifying it.
      const ArrayKind least = options.copy_other ? (named ? ArrayKind::doubtful : ArrayKind::images)
                                                 : (named ? ArrayKind::labels : ArrayKind::readable);
      if (kind >= least) return {true, format};
      if (kind == ArrayKind::labels) return {};
      return {.unpurified = "an array that may be images; if it is, name it as INPUT or give --layout"};
    }
    const bool archive = is_zip(file.head(io::signature_bytes));
    if (named_as_image(path) && !archive) return {true, format};
    const io::ByteView start = file.head(member_head_bytes);
    const io::Bytes head(start.begin(), start.end());
    if (starts_like_image(head) && (!is_text(head) || is_image_as_text(file, options.limits))) return {true, format};
    const std::string_view container = container_name(head, file.size());
    if (container.empty() || all_members_pass(path, head, file.size(), holds_no_image)) return {};
    return {.unpurified = join(container, " that may hold images; to purify them, extract them first")};
  } catch (const iwmf::Error&) {
    return {named_as_image(path)};  // reading it in earnest will say what is wrong
  }
}

/// The type of an output whose name is the command's to choose. Lossy saving would change the result.
inline io::Format output_format(const FileKind& kind, const Options& options) {
  const io::Format own = kind.format.value_or(io::Format::png);
  const bool lossless = io::is_writable(own) && own != io::Format::jpeg && own != io::Format::webp;
  return options.format.value_or(lossless || options.keep_names ? own : io::Format::png);
}

inline std::string usual_extension(io::Format format) {
  constexpr std::array extensions{".png", ".jpg", ".bmp", ".ppm", ".webp", ".npy"};
  return extensions.at(static_cast<std::size_t>(format));
}

}  // namespace purify
