#pragma once
// Which files of a data set are photos, by their names and headers and never by their pixels.
// The commands purify and iwmf-data share this one rule.

#include <functional>
#include <iwmf/io/npy/images.hpp>

namespace iwmf::io {

enum class FileKind {
  other,      ///< Such as text, or an array of labels.
  container,  ///< No image itself, but it may hold some, as an archive or a video does.
  refused,    ///< Meant for an image, but broken or of a type that is not read. It must not pass for purified.
  photo,      ///< In colour, or lossy, which a mask cannot be.
  plane,      ///< Lossless, with one channel or a palette: a grey photo, or a mask or a depth map.
  doubtful    ///< Lossless and named like labels, or an array whose shape also fits a table.
};

/// Gives `count` bytes of a file from `offset`, or as many as there are.
using ReadAt = std::function<Bytes(std::uint64_t offset, std::size_t count)>;

/// Whether the name promises an image, of a type that can be read or not.
inline bool named_as_image(const std::filesystem::path& name) {
  constexpr std::string_view others = ".avif .dcm .dng .exr .gif .heic .heif .jp2 .jxl .pbm .tga .tif .tiff ";
  if (path_text(name.filename()).starts_with("._")) return false;  // macOS keeps the attributes of x.jpg in ._x.jpg
  const std::string extension = lower_extension(name);
  return format_of_extension(extension) || (!extension.empty() && others.find(extension + ' ') != std::string::npos);
}

}  // namespace iwmf::io

namespace iwmf::detail::io {

/// One 32 x 32 colour image. A smaller file that cannot be looked into is taken for labels.
inline constexpr std::uint64_t small_image_bytes = 3072;

inline bool holds_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(), [&](auto part) { return text.find(part) != std::string_view::npos; });
}

/// Colour-coded masks have a photo's header, so only their names can give them away.
inline bool named_as_labels(const std::filesystem::path& name) {
  std::string words = ' ' + lower_case(path_text(name)) + ' ';
  std::replace_if(
      words.begin(), words.end(), [](char letter) { return letter < 'a' || letter > 'z'; }, ' ');
  return holds_any(words, {" mask ", " masks ", " seg ", " segmentation", " label ", " labels ", " annotation",
                           " panoptic ", " gt ", " gtfine ", " groundtruth ", " depth "});
}

/// In any encoding that extends ASCII.
inline bool is_text(ByteView head) {
  return std::none_of(head.begin(), head.end(), [](auto byte) { return byte < '\t' || (byte > '\r' && byte < 0x1A); });
}

/// A caption may start like plain PBM, PGM or PPM, but does not go on with enough numbers and nothing else.
inline bool is_plain_netpbm(ByteView head, std::uint64_t size) {
  if (!is_netpbm(head, "123")) return false;
  std::istringstream lines{std::string(as_text(head).substr(2))};
  std::string numbers;
  for (std::string line; std::getline(lines, line);) numbers += line.substr(0, line.find('#')) + ' ';
  double width = 0, height = 0;
  return numbers.find_first_not_of("0123456789 \t\r") == std::string::npos &&
         std::istringstream(numbers) >> width >> height && width * height < static_cast<double>(size);
}

/// The tag SamplesPerPixel of the first directory, which may be anywhere in the file.
inline std::uint32_t tiff_channels(ByteView head, const ReadAt& read) {
  const bool little = head[0] == 'I', big_tiff = head[2] + head[3] == 43;
  const auto number = little ? little_endian : big_endian;
  const std::uint64_t high = big_tiff ? number(head, little ? 12 : 8, 4) : 0;
  const Bytes tags = read(high << 32U | number(head, big_tiff ? (little ? 8 : 12) : 4, 4), 1024);
  for (std::size_t at = big_tiff ? 8 : 2; number(tags, at, 2) <= 277; at += big_tiff ? 20 : 12) {  // they are sorted
    const std::size_t value_size = number(tags, at + 2, 2) == 4 ? 4 : 2;
    if (number(tags, at, 2) == 277) return number(tags, at + (big_tiff ? 12 : 8), value_size);
  }
  return 1;
}

inline FileKind kind_of_array(ByteView head, std::uint64_t size, NpyLayout layout) try {
  const NpyHeader header = parse_npy_header(head);
  const std::vector<std::size_t>& shape = header.shape;
  const std::size_t rank = shape.size();
  if (rank < 2 || header.count() == 0) return FileKind::other;
  const bool bytes = header.kind == 'u' && header.item_size == 1, pixels = bytes || header.kind == 'f';
  if (pixels && npy_layout_names.at(static_cast<std::size_t>(layout)).size() == rank) return FileKind::photo;

  const bool last = rank > 2 && shape[rank - 1] <= 4, first = rank > 2 && shape[rank - 3] <= 4;
  const std::size_t channels = last ? shape[rank - 1] : first ? shape[rank - 3] : 0;
  const auto [shorter, longer] = std::minmax(shape[rank - 2], shape[rank - (last ? 3 : 1)]);
  const bool square = shorter == longer;
  if (pixels && rank <= 4 && channels == 3 && (square || (bytes && shorter >= 32))) return FileKind::photo;
  if (shorter < (rank == 2 ? 16U : 8U)) return FileKind::other;  // a few numbers for each example, such as boxes
  if (!pixels || rank > 4) return rank == 2 ? FileKind::other : FileKind::container;
  return (rank == 2 ? square : channels != 0 && channels != 2) ? FileKind::plane : FileKind::doubtful;
} catch (const NotNumbers&) {
  // A pickled object may be anything, and so may a field with a shape of its own: ('image', '|u1', (32, 32)).
  const bool open = holds_any(as_text(head).substr(0, as_text(head).find('}', 12)), {"|O", "))"});
  return open && size >= small_image_bytes ? FileKind::container : FileKind::other;
}

inline bool is_plane(Format format, ByteView head, const ReadAt& read) {
  if (format == Format::png) return big_endian(head, 25, 1) % 4 != 2;  // the colour types 2 and 6 are RGB
  if (format == Format::bmp) return little_endian(head, little_endian(head, 14, 4) == 12 ? 24 : 28, 2) <= 8;
  if (format == Format::pnm) return head[1] != '3' && head[1] != '6';
  return format == Format::gif || (format == Format::tiff && tiff_channels(head, read) < 3);
}

inline bool may_hold_images(ByteView head, std::uint64_t size) {
  using namespace std::string_view_literals;
  const auto starts = [&](auto... signatures) { return (has_at(head, 0, signatures) || ...); };
  if (starts("%PDF-", "PK\3\4", "\x1F\x8B\x08", "\xFD\x37zXZ")) return true;  // a small one too
  // The last two are the starts of PNG and JPEG files in base64.
  if (is_text(head)) return holds_any(as_text(head), {"data:image/", "iVBORw0KGgo", "/9j/4"});
  if (holds_any(as_text(head), {"\x89PNG\r\n", "JFIF\0"sv, "Exif\0\0"sv})) return true;
  // UTF-16 text, IDX labels, and what macOS leaves in folders
  return size >= small_image_bytes && !starts("\xFF\xFE", "\xFE\xFF", "\0\0\x08\1"sv, "\0\5\x16\7"sv, "\0\0\0\1Bud1"sv);
}

}  // namespace iwmf::detail::io

namespace iwmf::io {

/// `name` is the path inside the data set. A `layout` says that every array with so many axes is images.
inline FileKind kind_of_file(const std::filesystem::path& name, std::uint64_t size, const ReadAt& read,
                             NpyLayout layout = NpyLayout::automatic) try {
  using namespace detail::io;
  const Bytes head = read(0, max_npy_header_bytes);
  const std::optional<Format> format = format_of_content(head);
  if (!named_as_image(name)) {
    // A tar starts with a name, which may be anything. JPEG XL's signature may be the labels 255 and 10.
    const bool foreign = !foreign_format(head).empty() && !has_at(head, 0, "\xFF\x0A");
    const bool image = is_text(head) ? is_plain_netpbm(head, size) : (format || foreign) && !has_at(head, 257, "ustar");
    if (!image) return may_hold_images(head, size) ? FileKind::container : FileKind::other;
  }
  if (!format) return is_netpbm(head, "14") ? FileKind::plane : FileKind::refused;
  const bool lossy = format == Format::jpeg || format >= Format::heic ||
                     (format == Format::webp && !holds_any(as_text(head), {"VP8L"}));
  if (lossy) return FileKind::photo;
  const FileKind kind = format == Format::npy           ? kind_of_array(head, size, layout)
                        : is_plane(*format, head, read) ? FileKind::plane
                                                        : FileKind::photo;
  return kind >= FileKind::photo && named_as_labels(name) ? FileKind::doubtful : kind;
} catch (const Error&) {
  return FileKind::refused;  // reading it in earnest will say what is wrong
}

/// Why an image may neither be purified nor copied until the user says which; empty if it is to be purified.
/// `has_photos` says whether any file of the data set is a FileKind::photo.
inline std::string ambiguity(FileKind kind, const std::function<bool()>& has_photos) {
  if (kind != FileKind::doubtful && (kind != FileKind::plane || !has_photos())) return {};
  return detail::join(
      "it may be a mask or other labels, ",
      kind == FileKind::plane ? "since it is lossless and unlike the photos beside it" : "by its name or its shape",
      ": name it with --copy PATTERN to keep it as it is, or with --purify PATTERN");
}

}  // namespace iwmf::io
