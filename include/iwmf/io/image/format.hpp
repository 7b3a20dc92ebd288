#pragma once
// What kind of file this is, by its content or by its extension.

#include <algorithm>
#include <array>
#include <iwmf/io/files/byte_view.hpp>
#include <optional>

namespace iwmf::io {

/// WebP and the last four are read by the purify command alone.
enum class Format { png, jpeg, bmp, pnm, webp, npy, tiff, gif, heic, avif };

/// The other types are only read.
constexpr bool is_writable(Format format) { return format <= Format::npy; }

inline std::string_view format_name(Format format) {
  constexpr std::array names{"PNG", "JPEG", "BMP", "PPM or PGM", "WebP", "NumPy", "TIFF", "GIF", "HEIC", "AVIF"};
  return names.at(static_cast<std::size_t>(format));
}

/// Enough of a file to tell its kind.
inline constexpr std::size_t signature_bytes = 256;

inline constexpr std::string_view how_to_convert = "convert it first, for example with ImageMagick: magick IN OUT.png";

template <class... Parts>
[[noreturn]] void unsupported(const Parts&... kind) {
  detail::fail(kind..., " is not supported; ", how_to_convert);
}

template <class... Parts>
[[noreturn]] void damaged(std::string_view kind, const Parts&... cause) {
  detail::fail("the ", kind, " file is damaged: ", cause...);
}

[[noreturn]] inline void several_frames(Format format) {
  const bool video_tool = format == Format::png || format == Format::avif || format == Format::heic;
  detail::fail("animated ", format_name(format), " is not supported; split it first, for example with: ",
               video_tool ? "ffmpeg -i IN" : "magick IN -coalesce", " frame%d.png");
}

// A caption may well start with "BM" or "P5", so these two look further.
inline bool is_bmp(ByteView head) {
  return has_at(head, 0, "BM") && head.size() >= 18 && little_endian(head, 14, 4) <= 124;
}

inline bool is_netpbm(ByteView head, std::string_view kinds) {
  const std::string_view text = as_text(head);
  const std::size_t field = text.find_first_not_of(" \t\r\n", 2);
  return text.starts_with('P') && field != std::string_view::npos && kinds.find(text[1]) != std::string_view::npos &&
         (text[field] == '#' || (field > 2 && text[field] >= '0' && text[field] <= '9'));
}

/// Whether a HEIF or MP4 file says that it follows this specification.
inline bool has_brand(ByteView head, std::string_view brand) {
  if (!has_at(head, 4, "ftyp")) return false;
  const std::size_t end = std::min<std::size_t>(head.size(), big_endian(head, 0, 4));
  for (std::size_t offset = 8; offset + 4 <= end; offset += 4) {
    if (has_at(head, offset, brand)) return true;
  }
  return false;
}

inline std::optional<Format> format_of_content(ByteView head) {
  using namespace std::string_view_literals;
  if (has_at(head, 0, "\x89PNG\r\n\x1A\n")) return Format::png;
  if (has_at(head, 0, "\xFF\xD8\xFF")) return Format::jpeg;
  if (is_bmp(head)) return Format::bmp;
  if (is_netpbm(head, "2356")) return Format::pnm;
  if (has_at(head, 0, "RIFF") && has_at(head, 8, "WEBP")) return Format::webp;
  if (has_at(head, 0, "\x93NUMPY")) return Format::npy;
  for (const std::string_view start : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}) {
    if (has_at(head, 0, start)) return Format::tiff;
  }
  if (has_at(head, 0, "GIF87a") || has_at(head, 0, "GIF89a")) return Format::gif;
  if (has_brand(head, "avif") || has_brand(head, "avis")) return Format::avif;
  for (const std::string_view brand : {"heic", "heix", "mif1", "msf1"}) {
    if (has_brand(head, brand)) return Format::heic;
  }
  return std::nullopt;
}

/// The type to write under this extension, which is in lower case, with its dot.
inline std::optional<Format> format_of_extension(std::string_view extension) {
  if (extension == ".png") return Format::png;
  if (extension == ".jpg" || extension == ".jpeg" || extension == ".jpe" || extension == ".jfif") return Format::jpeg;
  if (extension == ".bmp") return Format::bmp;
  if (extension == ".ppm" || extension == ".pgm" || extension == ".pnm") return Format::pnm;
  if (extension == ".webp") return Format::webp;
  if (extension == ".npy") return Format::npy;
  return std::nullopt;
}

/// The name of an image format that is recognised only to be refused; empty for anything else.
inline std::string_view foreign_format(ByteView head) {
  using namespace std::string_view_literals;
  struct Signature {
    std::string_view name, bytes;
  };
  static constexpr std::array<Signature, 12> signatures{{{"camera raw", "FUJIFILMCCD-RAW"},
                                                         {"camera raw", "IIRO\x08\0"sv},
                                                         {"camera raw", "IIU\0"sv},
                                                         {"camera raw", "MMOR\0\0"sv},
                                                         {"JPEG XL", "\xFF\x0A"},
                                                         {"JPEG XL", "\0\0\0\x0CJXL "sv},
                                                         {"JPEG 2000", "\0\0\0\x0CjP  "sv},
                                                         {"JPEG 2000", "\xFF\x4F\xFF\x51"},
                                                         {"Photoshop PSD", "8BPS"},
                                                         {"OpenEXR", "v/1\x01"},
                                                         {"Radiance HDR", "#?RADIANCE"},
                                                         {"PAM", "P7\n"}}};
  for (const auto& [name, bytes] : signatures) {
    if (has_at(head, 0, bytes)) return name;
  }
  if (is_netpbm(head, "14")) return "PBM";
  if (has_at(head, 128, "DICM")) return "DICOM";
  if (has_brand(head, "crx ")) return "camera raw";
  return {};
}

inline bool is_npz(ByteView head) {
  // A zip archive whose first entry is an array.
  if (!has_at(head, 0, "PK\x03\x04") || head.size() < 30) return false;
  return as_text(head).substr(30, little_endian(head, 26, 2)).ends_with(".npy");
}

/// The format, or an error that says what the file is instead.
inline Format identify(ByteView head) {
  if (has_at(head, 1, "PNG") && has_at(head, 12, "CgBI")) {
    detail::fail("Apple's CgBI variant of PNG is not supported; convert it first, for example on a Mac with: ",
                 "xcrun pngcrush -revert-iphone-optimizations IN OUT.png");
  }
  if (const auto format = format_of_content(head)) return *format;
  if (head.empty()) detail::fail("the file is empty");
  if (const std::string_view name = foreign_format(head); !name.empty()) unsupported(name);
  if (is_npz(head)) detail::fail(".npz archives are not supported; unzip it, or save one array with numpy.save");
  if (has_at(head, 0, "version https://git-lfs"))
    detail::fail("this is a Git LFS pointer; fetch the file with git lfs pull");
  detail::fail("this is not an image of a known type, or its start is damaged");
}

}  // namespace iwmf::io
