#pragma once
// libpng on a file in memory, and the chunk for an ICC profile: libpng's own code refuses profiles that viewers take.

#include <png.h>
#include <zlib.h>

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

/// An iCCP chunk is a name, two zeros and the compressed profile. Like a viewer, this ignores a broken one.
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

}  // namespace purify
