#pragma once
// A TIFF file in memory, open in libtiff, and the samples of a page out of its strips or tiles.

#include <tiffio.h>

#include <cstdio>
#include <cstring>

#include "codec.hpp"

namespace purify {

/// libtiff's messages become errors instead of being printed.
class TiffFile {
 public:
  explicit TiffFile(io::ByteView file) : file_(file) {
    // The handlers are the whole process's, so each thread keeps its own message.
    [[maybe_unused]] static const bool handled = (TIFFSetErrorHandler(keep_error), TIFFSetWarningHandler(warn), true);
    forget_faults();
    tiff_.reset(TIFFClientOpen(
        "TIFF", "rm", this, read, [](thandle_t, void*, tmsize_t) -> tmsize_t { return 0; }, seek,
        [](thandle_t) { return 0; }, [](thandle_t self) -> toff_t { return of(self).file_.size(); }, nullptr, nullptr));
    if (!tiff_) refuse();
  }
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  [[nodiscard]] TIFF* get() const { return tiff_.get(); }

  /// `Value` must be the type that libtiff has for this tag.
  template <class Value>
  [[nodiscard]] Value field(std::uint32_t tag, Value absent = {}) const {
    TIFFGetField(get(), tag, &absent);
    return absent;
  }

  template <class Item, class Count = std::uint32_t>
  [[nodiscard]] std::span<const Item> list(std::uint32_t tag) const {
    Count count = 0;
    Item* items = nullptr;
    TIFFGetField(get(), tag, &count, &items);
    return {items, count};
  }

  /// Faults in tags that nothing needs are no reason to refuse the pixels.
  static void forget_faults() { message()[0] = '\0'; }

  /// Some of libtiff's decoders report a fault, fill in the rest, and return success. A palette that is cut off
  /// it drops, and takes the indices for grey.
  void check(bool succeeded) const {
    if (!succeeded || cut_off_ || message()[0] != '\0') refuse();
  }

  [[noreturn]] void refuse() const {
    if (cut_off_) throw io::CutOff();
    library_failed(io::Format::tiff, message()[0] != '\0' ? message().data() : "its image data is invalid");
  }

 private:
  using Message = std::array<char, 256>;

  static Message& message() {
    thread_local Message first{};
    return first;
  }

  [[gnu::format(printf, 2, 0)]] static void keep_error(const char*, const char* format, va_list values) {
    if (message()[0] == '\0') std::vsnprintf(message().data(), message().size(), format, values);
  }

  /// The JPEG and fax decoders only warn of missing data.
  [[gnu::format(printf, 2, 0)]] static void warn(const char*, const char* format, va_list values) {
    Message text{};
    std::vsnprintf(text.data(), text.size(), format, values);
    const bool missing_data = std::string_view(text.data()).find("remature") != std::string_view::npos;
    if (missing_data && message()[0] == '\0') message() = text;
  }

  static TiffFile& of(thandle_t handle) { return *static_cast<TiffFile*>(handle); }

  static tmsize_t read(thandle_t handle, void* target, tmsize_t wanted) {
    TiffFile& self = of(handle);
    io::ByteView rest = self.file_.subspan(std::min<toff_t>(self.offset_, self.file_.size()));
    const std::size_t count = take_bytes(rest, target, static_cast<std::size_t>(wanted));
    if (count < static_cast<std::size_t>(wanted)) self.cut_off_ = true;
    self.offset_ += count;
    return static_cast<tmsize_t>(count);
  }

  static toff_t seek(thandle_t handle, toff_t offset, int from) {
    TiffFile& self = of(handle);
    return self.offset_ = offset + (from == SEEK_CUR ? self.offset_ : from == SEEK_END ? self.file_.size() : 0);
  }

  io::ByteView file_;
  toff_t offset_ = 0;
  bool cut_off_ = false;
  Released<TIFF> tiff_{nullptr, TIFFClose};
};

struct TiffLayout {
  std::uint32_t height = 0, width = 0;
  std::uint16_t channels = 1, bits = 1;
  bool planar = false, tiled = false;
  std::uint32_t block_height = 0, block_width = 0;  ///< Of a strip or a tile.

  explicit TiffLayout(const TiffFile& tiff)
      : height(tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH)),
        width(tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH)),
        channels(tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1)),
        bits(tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1)),
        planar(tiff.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE),
        tiled(TIFFIsTiled(tiff.get()) != 0),
        block_height(tiled ? tiff.field<std::uint32_t>(TIFFTAG_TILELENGTH)
                           : std::min(height, tiff.field(TIFFTAG_ROWSPERSTRIP, height))),
        block_width(tiled ? tiff.field<std::uint32_t>(TIFFTAG_TILEWIDTH) : width) {}
};

/// libtiff gives 16 bits in this machine's byte order, and other depths packed with the high bit first.
inline std::uint16_t tiff_sample(const std::uint8_t* row, std::size_t index, unsigned bits) {
  if (bits == 8) return row[index];
  std::uint16_t value = 0;
  if (bits == 16) {
    std::memcpy(&value, row + 2 * index, 2);
    return value;
  }
  for (std::size_t bit = index * bits; bit < (index + 1) * bits; ++bit) {
    value = static_cast<std::uint16_t>(2 * value + (row[bit / 8] >> (7 - bit % 8) & 1));
  }
  return value;
}

inline Raster<std::uint16_t> read_tiff_samples(const TiffFile& tiff, const TiffLayout& layout) {
  Raster<std::uint16_t> raster{{layout.height, layout.width, layout.channels}, (1U << layout.bits) - 1};
  const std::size_t step = layout.planar ? layout.channels : 1;
  const std::size_t interleaved = layout.planar ? 1 : layout.channels;
  const std::size_t row_bytes = (layout.block_width * interleaved * layout.bits + 7) / 8;
  io::Bytes block(row_bytes * layout.block_height);
  const auto read = layout.tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;

  std::uint32_t index = 0;  // blocks are numbered in the order of these loops
  for (std::size_t plane = 0; plane < step; ++plane) {
    for (std::size_t top = 0; top < layout.height; top += layout.block_height) {
      for (std::size_t left = 0; left < layout.width; left += layout.block_width) {
        const std::size_t rows = std::min<std::size_t>(layout.block_height, layout.height - top);
        const std::size_t count = std::min<std::size_t>(layout.block_width, layout.width - left) * interleaved;
        tiff.check(read(tiff.get(), index++, block.data(), std::ssize(block)) >=
                   static_cast<tmsize_t>(rows * row_bytes));
        for (std::size_t y = 0; y < rows; ++y) {
          std::uint16_t* target = raster.row(top + y) + left * layout.channels + plane;
          for (std::size_t i = 0; i < count; ++i) target[i * step] = tiff_sample(&block[y * row_bytes], i, layout.bits);
        }
      }
    }
  }
  return raster;
}

/// Subsampled YCbCr, through libtiff's own conversion. Asking for the stored orientation stops it from flipping.
inline Raster<std::uint16_t> read_tiff_ycbcr(const TiffFile& tiff, const TiffLayout& layout) {
  std::vector<std::uint32_t> pixels(std::size_t{layout.height} * layout.width);
  const int stored = tiff.field<std::uint16_t>(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
  tiff.check(TIFFReadRGBAImageOriented(tiff.get(), layout.width, layout.height, pixels.data(), stored, 1) != 0);
  Raster<std::uint16_t> raster{{layout.height, layout.width, 3}};
  for (std::size_t i = 0; i < raster.samples.size(); ++i) raster.samples[i] = pixels[i / 3] >> (i % 3 * 8) & 0xFFU;
  return raster;
}

/// The first channel is an index; a second is alpha.
inline Raster<std::uint16_t> through_tiff_palette(const TiffFile& tiff, const Raster<std::uint16_t>& stored) {
  std::array<std::uint16_t*, 3> maps{};
  if (TIFFGetField(tiff.get(), TIFFTAG_COLORMAP, maps.data(), &maps[1], &maps[2]) == 0) {
    io::damaged("TIFF", "it has no palette");
  }
  // The entries have 16 bits, of which writers fill the high 8. Some old ones filled the low 8.
  const bool low = std::all_of(maps.begin(), maps.end(), [&](const std::uint16_t* map) {
    return *std::max_element(map, map + stored.maximum + 1) < 256;
  });
  const auto [height, width, channels] = stored.shape;
  Raster<std::uint16_t> raster{{height, width, channels + 2}};
  std::uint16_t* target = raster.samples.data();
  for (std::size_t i = 0; i < stored.samples.size(); i += channels) {
    for (const std::uint16_t* map : maps)
      *target++ = static_cast<std::uint16_t>(map[stored.samples[i]] >> (low ? 0 : 8));
    if (channels == 2) *target++ = static_cast<std::uint16_t>(stored.samples[i + 1] * 255U / stored.maximum);
  }
  return raster;
}

}  // namespace purify
