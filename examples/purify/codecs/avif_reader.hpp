#pragma once
// Reading AVIF with libavif, which joins a grid's tiles, and leaves cropping, turning and mirroring to its caller.

#include <avif/avif.h>

#include "heif_container.hpp"
#include "reader.hpp"

namespace purify {

class AvifReader final : public Reader {
 public:
  AvifReader(io::ByteView file, const iwmf::ImageLimits& limits) : file_(file), limits_(limits) {
    if (!decoder_) throw std::bad_alloc();
    decoder_->strictFlags = AVIF_STRICT_DISABLED;  // as in browsers: early encoders left out some properties
    // dav1d, the first choice otherwise, prints what it finds wrong, and libavif has no way to stop it.
    if (avifCodecName(AVIF_CODEC_CHOICE_AOM, AVIF_CODEC_FLAG_CAN_DECODE) != nullptr) {
      decoder_->codecChoice = AVIF_CODEC_CHOICE_AOM;
    }
    decoder_->ignoreExif = decoder_->ignoreXMP = AVIF_TRUE;
    check(avifDecoderSetIOMemory(decoder_.get(), file.data(), file.size()));
    check(avifDecoderParse(decoder_.get()));
    if (decoder_->imageCount > 1) io::several_frames(io::Format::avif);
    check_one_image(io::Format::avif, count_avif_images(file));  // libavif sees only the primary one
    io::check_size(size(), limits);
  }

  [[nodiscard]] iwmf::Size size() const override { return {decoder_->image->height, decoder_->image->width}; }

  Picture decode() override {
    check(avifDecoderNextImage(decoder_.get()));
    io::check_size(size(), limits_);
    return decoder_->image->depth > 8 ? convert<std::uint16_t>() : convert<std::uint8_t>();
  }

 private:
  void check(avifResult result) const {
    if (result == AVIF_RESULT_OK) return;
    if (result == AVIF_RESULT_TRUNCATED_DATA || is_cut_heif(file_)) throw io::CutOff();
    if (result == AVIF_RESULT_NO_CODEC_AVAILABLE) fail("libavif was built without a decoder; ", io::how_to_convert);
    const std::string message = decoder_->diag.error[0] != '\0' ? decoder_->diag.error : avifResultToString(result);
    if (message.find("too large") != std::string::npos) fail("the AVIF file is too large: ", io::printable(message));
    if (result == AVIF_RESULT_NOT_IMPLEMENTED || result == AVIF_RESULT_REFORMAT_FAILED) {
      io::unsupported("this kind of AVIF (", io::printable(message), ")");
    }
    library_failed(io::Format::avif, message);
  }

  template <class Sample>
  Picture convert() {
    const avifImage& image = *decoder_->image;
    const bool alpha = image.alphaPlane != nullptr;
    Raster<Sample> raster{{image.height, image.width, alpha ? 4U : 3U}, (1U << image.depth) - 1};
    avifRGBImage rgb{};
    avifRGBImageSetDefaults(&rgb, &image);  // these divide premultiplied colours by alpha
    rgb.format = alpha ? AVIF_RGB_FORMAT_RGBA : AVIF_RGB_FORMAT_RGB;
    rgb.pixels = reinterpret_cast<std::uint8_t*>(raster.samples.data());
    rgb.rowBytes = static_cast<std::uint32_t>(image.width * raster.shape[2] * sizeof(Sample));
    check(avifImageYUVToRGB(&image, &rgb));
    crop(raster);

    ColourProfile profile = profile_of_code_points(image.colorPrimaries, image.transferCharacteristics);
    if (image.icc.size != 0) profile = {{image.icc.data, image.icc.data + image.icc.size}};
    if (image.yuvFormat == AVIF_PIXEL_FORMAT_YUV400) {
      raster.keep_channels(alpha ? std::vector<std::size_t>{0, 3} : std::vector<std::size_t>{0});
    }
    return raster.picture(orientation(image), std::move(profile));
  }

  /// Like browsers, this ignores an aperture that does not fit.
  template <class Sample>
  void crop(Raster<Sample>& raster) {
    const avifImage& image = *decoder_->image;
    avifCropRect area{};
    if ((image.transformFlags & AVIF_TRANSFORM_CLAP) == 0 ||
        avifCropRectConvertCleanApertureBox(&area, &image.clap, image.width, image.height, AVIF_PIXEL_FORMAT_YUV444,
                                            &decoder_->diag) == AVIF_FALSE) {
      return;
    }
    raster.crop(area.x, area.y, {area.height, area.width});
  }

  static unsigned orientation(const avifImage& image) {
    const auto [axis] = image.imir;  // its name differs between versions
    const unsigned turns = (image.transformFlags & AVIF_TRANSFORM_IROT) != 0 ? image.irot.angle : 0U;
    return orientation_of_turns(turns, (image.transformFlags & AVIF_TRANSFORM_IMIR) != 0 ? 1 + axis % 2U : 0);
  }

  io::ByteView file_;
  iwmf::ImageLimits limits_;
  Released<avifDecoder> decoder_{avifDecoderCreate(), avifDecoderDestroy};
};

}  // namespace purify
