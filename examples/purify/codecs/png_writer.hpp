#pragma once
// Writing PNG with libpng, for 16 bits, the colour profile, and speed.

#include <png.h>

#include "iccp.hpp"
#include "samples.hpp"

namespace purify {

class PngWriter {
 public:
  PngWriter() = default;
  PngWriter(const PngWriter&) = delete;
  PngWriter& operator=(const PngWriter&) = delete;
  ~PngWriter() { png_destroy_write_struct(&png_, &info_); }

  io::Bytes encode(const Samples& samples, const ColourProfile& profile, const io::Bytes& exif) && {
    std::map<std::string, io::Bytes> chunks = profile.png_chunks;
    if (const io::ByteView icc = profile.icc_for(samples.shape[2]); !icc.empty()) chunks["iCCP"] = pack_iccp(icc);
    if (!exif.empty()) chunks["eXIf"] = exif;
    if (info_ == nullptr || !write(samples, chunks)) throw std::bad_alloc();  // all else has been checked
    return std::move(file_);
  }

 private:
  /// libpng reports errors by longjmp, so nothing in here may have a destructor.
  bool write(const Samples& samples, const std::map<std::string, io::Bytes>& chunks) {
    if (setjmp(png_jmpbuf(png_)) != 0) return false;
    static constexpr std::array colour_types{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                             PNG_COLOR_TYPE_RGB_ALPHA};
    const auto [height, width, channels] = samples.shape;
    png_set_write_fn(png_, &file_, append, [](png_structp) {});
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(png_, info_, static_cast<png_uint_32>(width), static_cast<png_uint_32>(height),
                 samples.sixteen_bits ? 16 : 8, colour_types[channels - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    // A filtered photo has few long repeats, so zlib's search for them is mostly wasted time.
    png_set_filter(png_, PNG_FILTER_TYPE_BASE, PNG_FILTER_PAETH);
    png_set_compression_strategy(png_, Z_RLE);
    png_write_info(png_, info_);
    for (const auto& [type, data] : chunks) png_write_chunk(png_, io::as_bytes(type).data(), data.data(), data.size());
    const std::size_t row_bytes = samples.bytes.size() / height;
    for (std::size_t y = 0; y < height; ++y) png_write_row(png_, samples.bytes.data() + y * row_bytes);
    png_write_end(png_, nullptr);
    return true;
  }

  static void append(png_structp png, png_bytep data, std::size_t size) {
    try {
      return io::append(*static_cast<io::Bytes*>(png_get_io_ptr(png)), {data, size});
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it must not pass through C
    }
    png_longjmp(png, 1);
  }

  png_structp png_ = png_create_write_struct(
      PNG_LIBPNG_VER_STRING, nullptr, [](png_structp png, png_const_charp) { png_longjmp(png, 1); },
      [](png_structp, png_const_charp) {});
  png_infop info_ = png_create_info_struct(png_);
  io::Bytes file_;
};

}  // namespace purify
