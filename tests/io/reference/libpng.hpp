#pragma once
// libpng, as an independent writer and reader.

#include <png.h>

#include <cstring>
#include <stdexcept>

#include "io/sample_files.hpp"

namespace samples {

struct PngKind {
  int colour_type = PNG_COLOR_TYPE_RGB;
  int depth = 8;
  bool interlaced = false;
  bool transparency = false;  ///< A tRNS chunk: alpha for a palette, or else the first pixel's colour as the key.
  std::string profile{};
};

[[noreturn]] inline void throw_png_error(png_structp, png_const_charp message) { throw std::runtime_error(message); }
inline void ignore_png_warning(png_structp, png_const_charp) {}

inline std::string libpng_write(const Pixels& pixels, const PngKind& kind) {
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, throw_png_error, ignore_png_warning);
  png_infop info = png_create_info_struct(png);
  std::string file;
  const auto append = [](png_structp writer, png_bytep data, std::size_t size) {
    static_cast<std::string*>(png_get_io_ptr(writer))->append(reinterpret_cast<char*>(data), size);
  };
  png_set_write_fn(png, &file, append, [](png_structp) {});
  png_set_IHDR(png, info, static_cast<unsigned>(pixels.width), static_cast<unsigned>(pixels.height), kind.depth,
               kind.colour_type, kind.interlaced ? PNG_INTERLACE_ADAM7 : PNG_INTERLACE_NONE, 0, 0);
  if (kind.colour_type == PNG_COLOR_TYPE_PALETTE) {
    std::vector<png_byte> table;
    for (const unsigned value : noise(1, 256, 3).values) table.push_back(static_cast<png_byte>(value));
    png_set_PLTE(png, info, reinterpret_cast<png_colorp>(table.data()), 1 << kind.depth);
    if (kind.transparency) png_set_tRNS(png, info, table.data(), 1 << (kind.depth - 1), nullptr);
  } else if (kind.transparency) {
    const auto level = [&](std::size_t c) { return static_cast<png_uint_16>(pixels.values[c % pixels.channels]); };
    const png_color_16 key{0, level(0), level(1), level(2), level(0)};
    png_set_tRNS(png, info, nullptr, 0, &key);
  }
  if (!kind.profile.empty()) {
    png_set_iCCP(png, info, "test", 0, reinterpret_cast<png_const_bytep>(kind.profile.data()),
                 static_cast<unsigned>(kind.profile.size()));
  }
  std::string bytes;
  for (const unsigned value : pixels.values) bytes += big(value, kind.depth == 16 ? 2 : 1);
  std::vector<png_bytep> rows(pixels.height);
  for (std::size_t y = 0; y < rows.size(); ++y)
    rows[y] = reinterpret_cast<png_bytep>(&bytes[y * bytes.size() / rows.size()]);
  png_set_rows(png, info, rows.data());
  png_write_png(png, info, PNG_TRANSFORM_PACKING, nullptr);
  png_destroy_write_struct(&png, &info);
  return file;
}

/// 8 or 16 bits, by the maximum.
inline std::string libpng_write(const Pixels& pixels) {
  const int colour = pixels.channels > 2 ? PNG_COLOR_MASK_COLOR : 0;
  return libpng_write(pixels,
                      {colour | (pixels.channels % 2 == 0 ? PNG_COLOR_MASK_ALPHA : 0), pixels.maximum > 255 ? 16 : 8});
}

/// Expands palettes, small depths and tRNS, and applies no gamma.
inline Pixels libpng_read(const std::string& file, std::string* profile = nullptr) {
  struct Reader {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, throw_png_error, ignore_png_warning);
    png_infop info = png_create_info_struct(png);
    ~Reader() { png_destroy_read_struct(&png, &info, nullptr); }
  } reader;
  const auto& [png, info] = reader;
  std::string_view rest = file;
  png_set_read_fn(png, &rest, [](png_structp source, png_bytep data, std::size_t size) {
    auto& left = *static_cast<std::string_view*>(png_get_io_ptr(source));
    if (size > left.size()) png_error(source, "cut off");
    std::memcpy(data, left.data(), size);
    left.remove_prefix(size);
  });
  png_read_png(png, info, PNG_TRANSFORM_EXPAND, nullptr);
  const bool wide = png_get_bit_depth(png, info) == 16;
  Pixels pixels{png_get_image_height(png, info), png_get_image_width(png, info), png_get_channels(png, info),
                wide ? 65535U : 255U};
  for (std::size_t y = 0; y < pixels.height; ++y) {
    const png_byte* row = png_get_rows(png, info)[y];
    for (std::size_t i = 0; i < pixels.width * pixels.channels; ++i) {
      pixels.values.push_back(wide ? row[2 * i] * 256U + row[2 * i + 1] : row[i]);
    }
  }
  png_charp name = nullptr;
  int compression = 0;
  png_bytep data = nullptr;
  png_uint_32 size = 0;
  if (profile != nullptr && png_get_iCCP(png, info, &name, &compression, &data, &size) != 0)
    profile->assign(data, data + size);
  return pixels;
}

}  // namespace samples
