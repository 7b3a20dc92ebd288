#pragma once
// Files that may hold images in a form that the command does not read, told by their first bytes.

#include <bit>

#include "array_kind.hpp"

namespace purify {

/// In any encoding that extends ASCII.
inline bool is_text(io::ByteView head) {
  return std::none_of(head.begin(), head.end(),
                      [](std::uint8_t byte) { return byte < '\t' || (byte > '\r' && byte < 0x1A); });
}

/// It has no signature, but starts with a length and that length's masked CRC-32C.
inline bool is_tfrecord(io::ByteView head) {
  if (head.size() < 12) return false;
  std::uint32_t crc = 0xFFFFFFFF;
  for (const std::uint8_t byte : head.first(8)) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ ((crc & 1U) * 0x82F63B78U);
  }
  return std::rotr(~crc, 15) + 0xA282EAD8U == io::little_endian(head, 8, 4);
}

inline bool is_tar(io::ByteView head) { return io::has_at(head, 257, "ustar") && !is_text(head); }
inline bool is_gzip(io::ByteView head) { return io::has_at(head, 0, "\x1F\x8B\x08"); }
inline bool is_zip(io::ByteView head) { return io::has_at(head, 0, "PK\x03\x04"); }

/// What to call a file that is no image itself but may hold some; empty if there is no reason to think so.
inline std::string_view container_name(io::ByteView head, std::uint64_t size) {
  using namespace std::string_view_literals;
  const auto holds = [&](std::string_view part) { return io::as_text(head).find(part) != std::string_view::npos; };
  if (io::has_at(head, 0, "%PDF-")) return "a PDF file";
  // The last two are the starts of PNG and JPEG files in base64.
  if (is_text(head)) return holds("data:image/") || holds("iVBORw0KGgo") || holds("/9j/4") ? "text with base64" : "";

  struct Signature {
    std::string_view name, bytes;
    std::size_t offset = 0;
  };
  static constexpr auto signatures = std::to_array<Signature>({{"an xz archive", "\xFD\x37zXZ"},
                                                               {"a bzip2 archive", "BZh"},
                                                               {"a Zstandard archive", "\x28\xB5\x2F\xFD"},
                                                               {"an LZ4 archive", "\x04\x22\x4D\x18"},
                                                               {"a 7z archive", "7z\xBC\xAF"},
                                                               {"a RAR archive", "Rar!\x1A"},
                                                               {"a Parquet file", "PAR1"},
                                                               {"an Arrow file", "ARROW1"},
                                                               {"an HDF5 file", "\x89HDF"},
                                                               {"a MATLAB file", "MATLAB "},
                                                               {"an LMDB database", "\xDE\xC0\xEF\xBE", 16},
                                                               {"an SQLite database", "SQLite format 3"},
                                                               {"a RecordIO file", "\x0A\x23\xD7\xCE"},
                                                               {"an IDX file", "\0\0\x08\x03"sv},
                                                               {"a NIfTI file", "n+1\0"sv, 344},
                                                               {"a JPEG XL stream", "\xFF\x0A"},
                                                               {"a video", "ftyp", 4},
                                                               {"a video", "AVI ", 8},
                                                               {"a video", "\x1A\x45\xDF\xA3"},
                                                               {"a video", "\0\0\x01\xBA"sv},
                                                               {"a video", "FLV\x01"}});
  if (is_tfrecord(head)) return "a TFRecord file";
  if (is_tar(head) || is_gzip(head) || is_zip(head)) return "an archive";
  for (const auto& [name, bytes, offset] : signatures) {
    if (io::has_at(head, offset, bytes)) return name;
  }
  const bool embedded = holds("\x89PNG\r\n") || holds("JFIF\0"sv) || holds("Exif\0\0"sv);
  // UTF-16 text, IDX labels, LMDB's lock file, and what macOS leaves in folders
  for (const std::string_view start :
       {"\xFF\xFE"sv, "\xFE\xFF"sv, "\0\0\x08\x01"sv, "\xDE\xC0\xEF\xBE"sv, "\0\x05\x16\x07"sv, "\0\0\0\1Bud1"sv}) {
    if (io::has_at(head, 0, start) && !embedded) return {};
  }
  return embedded || size >= small_image_bytes ? "binary data" : "";  // such as a pickle, or CIFAR's raw pixels
}

}  // namespace purify
