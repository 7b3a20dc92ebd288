#pragma once
// Reading a still GIF with giflib.

#include <gif_lib.h>

#include "codec.hpp"

namespace purify {

class GifReader {
 public:
  explicit GifReader(io::ByteView file) : rest_(file) {}

  Picture read(const Admission& admit) && {
    int error = 0;
    gif_.reset(DGifOpen(this, give, &error));
    if (!gif_) refuse(error);
    if (next_frame() != IMAGE_DESC_RECORD_TYPE) io::damaged("GIF", "it holds no image");
    check(DGifGetImageDesc(gif_.get()));
    const GifImageDesc& frame = gif_->Image;
    if (frame.Width == 0 || frame.Height == 0) io::damaged("GIF", "its image is empty");
    // As in browsers, the screen grows to hold the frame.
    const iwmf::Size size =
        make_size(std::max(gif_->SHeight, frame.Top + frame.Height), std::max(gif_->SWidth, frame.Left + frame.Width));
    admit(size);

    const ColorMapObject* map = frame.ColorMap != nullptr ? frame.ColorMap : gif_->SColorMap;
    if (map == nullptr) io::damaged("GIF", "it has no palette");
    std::array<GifColorType, 256> palette{};  // an index past the file's palette is black
    std::copy_n(map->Colors, map->ColorCount, palette.begin());

    Raster<std::uint8_t> raster{{size.height, size.width, 4}};  // transparent around the frame
    std::vector<GifPixelType> indices(static_cast<std::size_t>(frame.Width));
    for (const int y : row_order(frame)) {
      check(DGifGetLine(gif_.get(), indices.data(), frame.Width));
      std::uint8_t* target = raster.row(static_cast<std::size_t>(y)) + 4 * static_cast<std::size_t>(frame.Left);
      for (const GifPixelType index : indices) {
        const auto [red, green, blue] = palette[index];
        const std::uint8_t alpha = index == transparent_ ? 0 : 255;
        for (const std::uint8_t sample : {red, green, blue, alpha}) *target++ = sample;
      }
    }
    const bool covers = make_size(frame.Height, frame.Width) == size;
    const bool grey = std::all_of(palette.begin(), palette.end(), [](const GifColorType& colour) {
      return colour.Red == colour.Green && colour.Red == colour.Blue;
    });
    std::vector<std::size_t> channels = grey ? std::vector<std::size_t>{0} : std::vector<std::size_t>{0, 1, 2};
    if (transparent_ != NO_TRANSPARENT_COLOR || !covers) channels.push_back(3);
    raster.keep_channels(channels);

    // The trailer may be missing, unless the file has announced an animation.
    if ((!rest_.empty() || loops_) && next_frame() == IMAGE_DESC_RECORD_TYPE) io::several_frames(io::Format::gif);
    return raster.picture(1);
  }

 private:
  static int give(GifFileType* gif, GifByteType* target, int wanted) {
    auto& self = *static_cast<GifReader*>(gif->UserData);
    const auto count = static_cast<int>(take_bytes(self.rest_, target, static_cast<std::size_t>(wanted)));
    self.cut_off_ = count < wanted;
    return count;
  }

  /// The rows of the screen, as the file has them.
  static std::vector<int> row_order(const GifImageDesc& frame) {
    using Passes = std::vector<std::pair<int, int>>;
    std::vector<int> rows;
    for (const auto& [first, step] : frame.Interlace ? Passes{{0, 8}, {4, 8}, {2, 4}, {1, 2}} : Passes{{0, 1}}) {
      for (int y = first; y < frame.Height; y += step) rows.push_back(frame.Top + y);
    }
    return rows;
  }

  [[noreturn]] void refuse(int error) const {
    if (cut_off_) throw io::CutOff();
    const char* message = GifErrorString(error);
    library_failed(io::Format::gif, message != nullptr ? message : "its image data is invalid");
  }

  void check(int result) const {
    if (result == GIF_ERROR) refuse(gif_->Error);
  }

  /// Reads up to a frame or the trailer, past stray bytes as viewers do.
  GifRecordType next_frame() {
    for (GifRecordType record{};;) {
      const int result = DGifGetRecordType(gif_.get(), &record);
      if (result == GIF_ERROR && gif_->Error == D_GIF_ERR_WRONG_RECORD) continue;
      check(result);
      if (record != EXTENSION_RECORD_TYPE) return record;
      read_extension();
    }
  }

  void read_extension() {
    int code = 0;
    GifByteType* block = nullptr;  // its length, then its bytes
    check(DGifGetExtension(gif_.get(), &code, &block));
    if (block == nullptr) return;
    GraphicsControlBlock control{};
    if (code == GRAPHICS_EXT_FUNC_CODE && DGifExtensionToGCB(block[0], block + 1, &control) == GIF_OK) {
      transparent_ = control.TransparentColor;
    }
    if (code == APPLICATION_EXT_FUNC_CODE && io::has_at({block + 1, block[0]}, 0, "NETSCAPE")) loops_ = true;
    while (block != nullptr) check(DGifGetExtensionNext(gif_.get(), &block));
  }

  io::ByteView rest_;
  Released<GifFileType> gif_{nullptr, [](GifFileType* gif) { DGifCloseFile(gif, nullptr); }};
  int transparent_ = NO_TRANSPARENT_COLOR;
  bool cut_off_ = false, loops_ = false;
};

}  // namespace purify
