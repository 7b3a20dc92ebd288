#pragma once
// Reading PNG with libpng.

#include <png.h>

#include <bit>
#include <iwmf/io/image/orientation.hpp>

#include "iccp.hpp"
#include "reader.hpp"

namespace purify {

class PngReader final : public Reader {
 public:
  PngReader(io::ByteView file, const iwmf::ImageLimits& limits) : file_(file), rest_(file) {
    if (library_.info == nullptr) throw std::bad_alloc();
    const bool read = succeeds([&] { read_header(); });
    if (size().height != 0 && size().width != 0) io::check_size(size(), limits);
    if (!read) refuse();
    read_kept_chunks();
  }

  [[nodiscard]] iwmf::Size size() const override {
    return {png_get_image_height(png_, info_), png_get_image_width(png_, info_)};
  }

  Picture decode() override {
    const bool ready = succeeds([&] {
      png_set_expand(png_);  // palettes, small depths and tRNS
      if (std::endian::native == std::endian::little) png_set_swap(png_);
      passes_ = png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
    });
    if (!ready) refuse();
    return png_get_bit_depth(png_, info_) == 16 ? read_rows<std::uint16_t>() : read_rows<std::uint8_t>();
  }

 private:
  /// libpng reports errors by longjmp, so nothing in `step` may have a destructor.
  template <class Step>
  bool succeeds(const Step& step) {
    if (setjmp(png_jmpbuf(png_)) != 0) return false;
    step();
    return true;
  }

  [[noreturn]] void refuse() const {
    if (cut_off_) throw io::CutOff();
    library_failed(io::Format::png, message_.data());
  }

  /// Some programs put their own chunks between two IDAT chunks, which libpng takes for the end of the data.
  void skip_to_image_data() {
    for (io::ByteView rest = rest_; rest.size() >= 12;
         rest = rest.subspan(std::size_t{io::big_endian(rest, 0, 4)} + 12)) {
      if (io::has_at(rest, 4, "IDAT")) rest_ = rest;
      if (io::has_at(rest, 4, "IDAT") || io::big_endian(rest, 0, 4) > rest.size() - 12) return;
    }
  }

  void read_header() {
    png_set_read_fn(png_, this, [](png_structp png, png_bytep target, std::size_t size) {
      auto& self = *static_cast<PngReader*>(png_get_io_ptr(png));
      if (self.in_rows_ && (png_get_io_state(png) & PNG_IO_CHUNK_HDR) != 0) self.skip_to_image_data();
      self.cut_off_ = size > self.rest_.size();
      if (self.cut_off_) png_longjmp(png, 1);
      std::copy_n(self.rest_.begin(), size, target);
      self.rest_ = self.rest_.subspan(size);
    });
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_chunk_malloc_max(png_, std::max(file_.size(), max_profile_bytes));
    png_set_option(png_, PNG_MAXIMUM_INFLATE_WINDOW, PNG_OPTION_ON);  // some encoders state too small a window
#ifdef PNG_IGNORE_ADLER32
    png_set_option(png_, PNG_IGNORE_ADLER32, PNG_OPTION_ON);  // the chunks' checksums cover the same bytes
#endif
    // The chunks about colour are wanted as they are, and the others not at all.
    constexpr std::string_view kept{"iCCP\0sRGB\0gAMA\0cHRM\0cICP\0acTL\0", 30};
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_ALWAYS, io::as_bytes(kept).data(), kept.size() / 5);
    png_read_info(png_, info_);
  }

  void read_kept_chunks() {
    png_unknown_chunkp first = nullptr;
    const auto count = static_cast<std::size_t>(png_get_unknown_chunks(png_, info_, &first));
    for (const png_unknown_chunk& chunk : std::span(first, count)) {
      const std::string type(chunk.name, chunk.name + 4);
      const io::ByteView data(chunk.data, chunk.size);
      if (type == "acTL") {
        if (data.size() >= 4 && io::big_endian(data, 0, 4) > 1) io::several_frames(io::Format::png);
      } else {
        profile_.png_chunks.try_emplace(type, data.begin(), data.end());
      }
    }
  }

  /// Stops after the last row, so the end of the file may be missing.
  template <class Sample>
  Picture read_rows() {
    const std::size_t height = size().height;
    in_rows_ = true;
    Raster<Sample> raster{{height, size().width, png_get_channels(png_, info_)}, std::numeric_limits<Sample>::max()};
    const bool read = succeeds([&] {
      for (int pass = 0; pass < passes_; ++pass) {
        for (std::size_t y = 0; y < height; ++y)
          png_read_row(png_, reinterpret_cast<png_bytep>(raster.row(y)), nullptr);
      }
    });
    if (!read) refuse();
    if (const auto iccp = profile_.png_chunks.extract("iCCP")) profile_.icc = unpack_iccp(iccp.mapped());
    return raster.picture(io::file_orientation(file_), std::move(profile_));
  }

  using Message = std::array<char, 200>;

  struct Library {
    png_structp png;
    png_infop info = png_create_info_struct(png);
    ~Library() { png_destroy_read_struct(&png, &info, nullptr); }
  };

  static void keep_error(png_structp png, png_const_charp text) {
    auto& message = *static_cast<Message*>(png_get_error_ptr(png));
    std::string_view(text).copy(message.data(), message.size() - 1);
    png_longjmp(png, 1);
  }

  io::ByteView file_, rest_;
  Message message_{};
  Library library_{
      png_create_read_struct(PNG_LIBPNG_VER_STRING, &message_, keep_error, [](png_structp, png_const_charp) {})};
  png_structp png_ = library_.png;
  png_infop info_ = library_.info;
  ColourProfile profile_;
  int passes_ = 1;
  bool in_rows_ = false, cut_off_ = false;
};

}  // namespace purify
