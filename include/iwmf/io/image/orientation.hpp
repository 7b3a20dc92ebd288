#pragma once
// Where PNG and JPEG files keep their orientation. Like viewers, this passes over metadata that is broken.

#include <charconv>
#include <iwmf/io/image/exif.hpp>
#include <iwmf/io/image/jpeg_frame.hpp>
#include <iwmf/io/image/png_chunks.hpp>
#include <iwmf/io/image/stb.hpp>
#include <memory>

namespace iwmf::detail::io {

inline constexpr std::size_t max_png_text_bytes = std::size_t{16} << 20U;

inline Bytes inflated_text(ByteView packed) {
  stb_block_limit = max_png_text_bytes;
  stb_out_of_memory = false;
  int size = 0;
  const auto length = static_cast<int>(std::min(packed.size(), max_png_text_bytes));
  const std::unique_ptr<char, void (*)(void*)> text(stb::stbi_zlib_decode_malloc(as_text(packed).data(), length, &size),
                                                    stb::stbi_image_free);
  if (stb_out_of_memory) throw std::bad_alloc();
  return text ? Bytes(text.get(), text.get() + size) : Bytes();
}

/// What follows the first `count` of this separator.
inline ByteView after_separators(ByteView bytes, char separator, int count) {
  for (; count > 0; --count) {
    const std::size_t found = as_text(bytes).find(separator);
    if (found == std::string_view::npos) return {};
    bytes = bytes.subspan(found + 1);
  }
  return bytes;
}

/// Of a tEXt, zTXt or iTXt chunk.
inline Bytes png_text(const PngChunk& chunk) {
  ByteView text = after_separators(chunk.data(), '\0', 1);
  if (text.size() < 2) return {};
  if (chunk.type() == "zTXt") return inflated_text(text.subspan(1));
  if (chunk.type() == "iTXt") {
    const bool packed = text[0] != 0;
    text = after_separators(text.subspan(2), '\0', 2);
    if (packed) return inflated_text(text);
  }
  return {text.begin(), text.end()};
}

/// ImageMagick, GIMP and exiv2 store a block as an empty line, its name, its size, and lines of hexadecimal digits.
inline Bytes raw_profile(const PngChunk& chunk) {
  const Bytes text = png_text(chunk);
  std::string digits(as_text(after_separators(text, '\n', 3)));
  std::erase_if(digits, [](char letter) { return letter <= ' '; });
  Bytes block(digits.size() / 2);
  for (std::size_t i = 0; i < block.size(); ++i) std::from_chars(&digits[2 * i], &digits[2 * i + 2], block[i], 16);
  return block;
}

inline unsigned png_orientation(ByteView file) {
  ByteView exif;
  std::optional<PngChunk> exif_text, xmp_text;
  for_each_png_chunk(file, [&](const PngChunk& chunk) {
    const std::string_view type = chunk.type();
    if (type == "eXIf" && exif.empty() && chunk.sound()) exif = chunk.data();
    if ((type != "tEXt" && type != "zTXt" && type != "iTXt") || !chunk.sound()) return;
    const std::string_view text = as_text(chunk.data());
    const std::string_view key = text.substr(0, text.find('\0'));
    if (!exif_text && (key == "Raw profile type exif" || key == "Raw profile type APP1")) exif_text = chunk;
    if (!xmp_text && (key == "XML:com.adobe.xmp" || key == "Raw profile type xmp")) xmp_text = chunk;
  });
  Bytes xmp;
  if (xmp_text) xmp = has_at(xmp_text->data(), 0, "XML") ? png_text(*xmp_text) : raw_profile(*xmp_text);
  return exif.empty() && exif_text ? exif_orientation(raw_profile(*exif_text), xmp) : exif_orientation(exif, xmp);
}

inline unsigned jpeg_orientation(ByteView file) {
  ByteView exif, xmp;
  for (std::size_t offset = next_jpeg_marker(file, 2); offset + 4 <= file.size();) {
    if (file[offset + 1] == jpeg_start_of_scan) break;
    const ByteView segment = jpeg_segment(file, offset);
    const ByteView data = segment.subspan(4);
    if (segment[1] == 0xE1 && exif.empty() && has_at(data, 0, exif_prefix)) exif = data;
    if (segment[1] == 0xE1 && xmp.empty() && has_at(data, 0, "http://ns.adobe.com/xap/1.0/")) xmp = data;
    offset = next_jpeg_marker(file, offset + segment.size());
  }
  return exif_orientation(exif, xmp);
}

}  // namespace iwmf::detail::io

namespace iwmf::io {

/// The orientation, 1 to 8, that a whole PNG or JPEG file states anywhere; 1 for other types.
inline unsigned file_orientation(ByteView file) {
  const auto format = format_of_content(file);
  if (format == Format::png) return detail::io::png_orientation(file);
  return format == Format::jpeg ? detail::io::jpeg_orientation(file) : 1;
}

}  // namespace iwmf::io
