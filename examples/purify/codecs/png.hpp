#pragma once
// Reading and writing PNG with libpng.

#include <png.h>
#include <zlib.h>

#include <bit>
#include <iwmf/io/image/orientation.hpp>

#include "codec.hpp"

namespace purify {

class Libpng {
 public:
  png_structp png;
  png_infop info = png_create_info_struct(png);
  bool in_rows = false;

  explicit Libpng(io::ByteView input) : Libpng(png_create_read_struct) {
    rest_ = input;
    png_set_read_fn(png, this, read);
  }
  explicit Libpng(io::Bytes* output) : Libpng(png_create_write_struct) {
    output_ = output;
    png_set_write_fn(png, output, append, [](png_structp) {});
  }
  Libpng(const Libpng&) = delete;
  Libpng& operator=(const Libpng&) = delete;
  ~Libpng() {
    output_ != nullptr ? png_destroy_write_struct(&png, &info) : png_destroy_read_struct(&png, &info, nullptr);
  }

  /// libpng reports errors by longjmp, so nothing in `step` may have a destructor.
  bool succeeds(const std::function<void()>& step) const {
    if (setjmp(png_jmpbuf(png)) != 0) return false;
    step();
    return true;
  }

  void run(const std::function<void()>& step) const {
    if (!succeeds(step)) refuse();
  }

  [[noreturn]] void refuse() const {
    if (cut_off_) throw io::CutOff();
    library_failed(io::Format::png, message_.data());
  }

 private:
  explicit Libpng(decltype(&png_create_read_struct) create)
      : png(create(PNG_LIBPNG_VER_STRING, this, keep_error, [](png_structp, png_const_charp) {})) {
    if (info == nullptr) throw std::bad_alloc();
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  }

  static void keep_error(png_structp png, png_const_charp text) {
    auto& message = static_cast<Libpng*>(png_get_error_ptr(png))->message_;
    std::string_view(text).copy(message.data(), message.size() - 1);
    png_longjmp(png, 1);
  }

  /// Some programs put their own chunks between two IDAT chunks, which libpng takes for the end of the data.
  void skip_to_image_data() {
    for (io::ByteView rest = rest_; rest.size() >= 12;
         rest = rest.subspan(std::size_t{io::big_endian(rest, 0, 4)} + 12)) {
      if (io::has_at(rest, 4, "IDAT")) rest_ = rest;
      if (io::has_at(rest, 4, "IDAT") || io::big_endian(rest, 0, 4) > rest.size() - 12) return;
    }
  }

  static void read(png_structp png, png_bytep target, std::size_t size) {
    auto& self = *static_cast<Libpng*>(png_get_io_ptr(png));
    if (self.in_rows && (png_get_io_state(png) & PNG_IO_CHUNK_HDR) != 0) self.skip_to_image_data();
    self.cut_off_ = take_bytes(self.rest_, target, size) < size;
    if (self.cut_off_) png_longjmp(png, 1);
  }

  static void append(png_structp png, png_bytep data, std::size_t size) {
    try {
      return io::append(*static_cast<io::Bytes*>(png_get_io_ptr(png)), {data, size});
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it must not pass through C
    }
    png_longjmp(png, 1);
  }

  io::ByteView rest_;
  io::Bytes* output_ = nullptr;
  std::array<char, 200> message_{};
  bool cut_off_ = false;
};

inline constexpr std::size_t max_profile_bytes = 16'000'000;  // about the most that JPEG can hold

/// libpng's own code for iCCP refuses profiles that viewers take.
/// The chunk is a name, two zeros and the compressed profile. Like a viewer, this ignores a broken one.
inline io::Bytes unpack_iccp(io::ByteView chunk) {
  const std::size_t name = io::as_text(chunk).find('\0');
  if (name == std::string_view::npos || name + 2 >= chunk.size()) return {};
  const io::ByteView packed = chunk.subspan(name + 2);
  for (std::size_t room = max_profile_bytes / 1024; room <= max_profile_bytes; room *= 4) {
    io::Bytes icc(room);
    uLongf size = room;
    const int result = uncompress(icc.data(), &size, packed.data(), packed.size());
    if (result == Z_BUF_ERROR) continue;
    icc.resize(result == Z_OK ? size : 0);
    return icc;
  }
  fail("the colour profile is larger than the limit of ", max_profile_bytes, " bytes");
}

inline io::Bytes pack_iccp(io::ByteView icc) {
  constexpr std::string_view name{"ICC profile\0\0", 13};
  uLongf size = compressBound(icc.size());
  io::Bytes chunk(name.begin(), name.end());
  chunk.resize(name.size() + size);
  if (compress(chunk.data() + name.size(), &size, icc.data(), icc.size()) != Z_OK) throw std::bad_alloc();
  chunk.resize(name.size() + size);
  return chunk;
}

inline void read_png_header(const Libpng& library, std::size_t file_size) {
  png_structp png = library.png;
  png_set_chunk_malloc_max(png, std::max(file_size, max_profile_bytes));
  png_set_option(png, PNG_MAXIMUM_INFLATE_WINDOW, PNG_OPTION_ON);  // some encoders state too small a window
#ifdef PNG_IGNORE_ADLER32
  png_set_option(png, PNG_IGNORE_ADLER32, PNG_OPTION_ON);  // the chunks' checksums cover the same bytes
#endif
  // The chunks about colour are wanted as they are, and the others not at all.
  constexpr std::string_view kept{"iCCP\0sRGB\0gAMA\0cHRM\0cICP\0acTL\0", 30};
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, io::as_bytes(kept).data(), kept.size() / 5);
  png_read_info(png, library.info);
}

/// Stops after the last row, so the end of the file may be missing.
inline Picture read_png(io::ByteView file, const Admission& admit) {
  Libpng library(file);
  png_structp png = library.png;
  png_infop info = library.info;
  const bool has_header = library.succeeds([&] { read_png_header(library, file.size()); });
  const iwmf::Size size{png_get_image_height(png, info), png_get_image_width(png, info)};
  if (size.height != 0 && size.width != 0) admit(size);
  if (!has_header) library.refuse();

  ColourProfile profile;
  png_unknown_chunkp first = nullptr;
  const auto count = static_cast<std::size_t>(png_get_unknown_chunks(png, info, &first));
  for (const png_unknown_chunk& chunk : std::span(first, count)) {
    profile.png_chunks.try_emplace({chunk.name, chunk.name + 4}, chunk.data, chunk.data + chunk.size);
  }
  if (const auto frames = profile.png_chunks.extract("acTL")) {
    if (frames.mapped().size() >= 4 && io::big_endian(frames.mapped(), 0, 4) > 1) io::several_frames(io::Format::png);
  }
  if (const auto iccp = profile.png_chunks.extract("iCCP")) profile.icc = unpack_iccp(iccp.mapped());

  int passes = 1;
  library.run([&] {
    png_set_expand(png);  // palettes, small depths and tRNS
    if (std::endian::native == std::endian::little) png_set_swap(png);
    passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
  });
  library.in_rows = true;
  const auto read_rows = [&](auto white) {
    Raster<decltype(white)> raster{{size.height, size.width, png_get_channels(png, info)}, white};
    library.run([&] {
      for (std::size_t row = 0; row < size.height * static_cast<std::size_t>(passes); ++row) {
        png_read_row(png, reinterpret_cast<png_bytep>(raster.row(row % size.height)), nullptr);
      }
    });
    return raster.picture(io::file_orientation(file), std::move(profile));
  };
  return png_get_bit_depth(png, info) == 16 ? read_rows(std::uint16_t{65'535}) : read_rows(std::uint8_t{255});
}

inline io::Bytes write_png(const Samples& samples) {
  constexpr std::array colour_types{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                    PNG_COLOR_TYPE_RGB_ALPHA};
  std::map<std::string, io::Bytes> chunks = samples.profile.png_chunks;
  if (const io::ByteView icc = samples.profile.icc_for(samples.shape[2]); !icc.empty()) chunks["iCCP"] = pack_iccp(icc);
  if (!samples.exif.empty()) chunks["eXIf"] = samples.exif;
  io::Bytes file;
  Libpng library(&file);
  const bool written = library.succeeds([&, png = library.png] {
    const auto [height, width, channels] = samples.shape;
    png_set_IHDR(png, library.info, static_cast<png_uint_32>(width), static_cast<png_uint_32>(height),
                 samples.sixteen_bits ? 16 : 8, colour_types[channels - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    // A filtered photo has few long repeats, so zlib's search for them is mostly wasted time.
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_PAETH);
    png_set_compression_strategy(png, Z_RLE);
    png_write_info(png, library.info);
    for (const auto& [type, data] : chunks) png_write_chunk(png, io::as_bytes(type).data(), data.data(), data.size());
    for (std::size_t y = 0; y < height; ++y) png_write_row(png, &samples.bytes[y * (samples.bytes.size() / height)]);
    png_write_end(png, nullptr);
  });
  if (!written) throw std::bad_alloc();  // all else has been checked
  return file;
}

}  // namespace purify
