#pragma once
// Reading WebP with libwebp.

#include <webp/decode.h>
#include <webp/mux_types.h>

#include "reader.hpp"

namespace purify {

class WebpReader final : public Reader {
 public:
  WebpReader(io::ByteView file, const iwmf::ImageLimits& limits) : file_(file) {
    if (WebPInitDecoderConfig(&config_) == 0) fail("libwebp has the wrong version");
    check(WebPGetFeatures(file.data(), file.size(), &config_.input));
    if (config_.input.has_animation != 0) io::several_frames(io::Format::webp);
    io::check_size(size(), limits);
  }

  [[nodiscard]] iwmf::Size size() const override {
    return {static_cast<std::size_t>(config_.input.height), static_cast<std::size_t>(config_.input.width)};
  }

  Picture decode() override {
    if (std::uint64_t{io::little_endian(file_, 4, 4)} + 8 > file_.size()) throw io::CutOff();
    const bool alpha = config_.input.has_alpha != 0;
    Raster<std::uint8_t> raster{{size().height, size().width, alpha ? 4U : 3U}};
    config_.output.colorspace = alpha ? MODE_RGBA : MODE_RGB;
    config_.output.is_external_memory = 1;
    config_.output.u.RGBA = {raster.samples.data(), config_.input.width * (alpha ? 4 : 3), raster.samples.size()};
    check(WebPDecode(file_.data(), file_.size(), &config_));
    const io::ByteView icc = chunk("ICCP", ICCP_FLAG);
    return raster.picture(io::exif_orientation(chunk("EXIF", EXIF_FLAG), chunk("XMP ", XMP_FLAG)),
                          {{icc.begin(), icc.end()}});
  }

 private:
  static void check(VP8StatusCode status) {
    if (status == VP8_STATUS_OUT_OF_MEMORY) throw std::bad_alloc();
    if (status == VP8_STATUS_NOT_ENOUGH_DATA) throw io::CutOff();
    if (status != VP8_STATUS_OK) library_failed(io::Format::webp, "its image data is invalid");
  }

  /// As in viewers, a chunk counts if it is both announced and there. libwebpmux would refuse the file for either.
  [[nodiscard]] io::ByteView chunk(std::string_view type, WebPFeatureFlags flag) const {
    if (!io::has_at(file_, 12, "VP8X") || (io::little_endian(file_, 20, 1) & flag) == 0) return {};
    for (std::size_t offset = 12; offset + 8 <= file_.size();) {
      const std::size_t size = io::little_endian(file_, offset + 4, 4);
      if (size > file_.size() - offset - 8) break;
      if (io::has_at(file_, offset, type)) return file_.subspan(offset + 8, size);
      offset += 8 + size + size % 2;
    }
    return {};
  }

  io::ByteView file_;
  WebPDecoderConfig config_{};
};

}  // namespace purify
