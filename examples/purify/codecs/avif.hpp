#pragma once
// Reading AVIF with libavif, which joins a grid's tiles, and leaves cropping, turning and mirroring to its caller.

#include <avif/avif.h>

#include "heif_container.hpp"

namespace purify {

inline void check_avif(avifResult result, const avifDecoder& decoder, io::ByteView file) {
  if (result == AVIF_RESULT_OK) return;
  if (result == AVIF_RESULT_TRUNCATED_DATA || is_cut_heif(file)) throw io::CutOff();
  if (result == AVIF_RESULT_NO_CODEC_AVAILABLE) fail("libavif was built without a decoder; ", io::how_to_convert);
  const std::string message = decoder.diag.error[0] != '\0' ? decoder.diag.error : avifResultToString(result);
  if (message.find("too large") != std::string::npos) fail("the AVIF file is too large: ", io::printable(message));
  if (result == AVIF_RESULT_NOT_IMPLEMENTED || result == AVIF_RESULT_REFORMAT_FAILED) {
    io::unsupported("this kind of AVIF (", io::printable(message), ")");
  }
  library_failed(io::Format::avif, message);
}

template <class Sample>
Picture avif_picture(avifDecoder& decoder, io::ByteView file) {
  const avifImage& image = *decoder.image;
  const bool alpha = image.alphaPlane != nullptr;
  Raster<Sample> raster{{image.height, image.width, alpha ? 4U : 3U}, (1U << image.depth) - 1};
  avifRGBImage rgb{};
  avifRGBImageSetDefaults(&rgb, &image);  // these divide premultiplied colours by alpha
  rgb.format = alpha ? AVIF_RGB_FORMAT_RGBA : AVIF_RGB_FORMAT_RGB;
  rgb.pixels = reinterpret_cast<std::uint8_t*>(raster.samples.data());
  rgb.rowBytes = static_cast<std::uint32_t>(image.width * raster.shape[2] * sizeof(Sample));
  check_avif(avifImageYUVToRGB(&image, &rgb), decoder, file);

  // Like browsers, this ignores an aperture that does not fit.
  const auto has = [&](avifTransformFlags step) { return (image.transformFlags & step) != 0; };
  avifCropRect area{};
  if (has(AVIF_TRANSFORM_CLAP) && avifCropRectConvertCleanApertureBox(&area, &image.clap, image.width, image.height,
                                                                      AVIF_PIXEL_FORMAT_YUV444, &decoder.diag) != 0) {
    raster.crop(area.x, area.y, {area.height, area.width});
  }
  if (image.yuvFormat == AVIF_PIXEL_FORMAT_YUV400) {
    raster.keep_channels(alpha ? std::vector<std::size_t>{0, 3} : std::vector<std::size_t>{0});
  }
  ColourProfile profile = profile_of_code_points(image.colorPrimaries, image.transferCharacteristics);
  if (image.icc.size != 0) profile = {{image.icc.data, image.icc.data + image.icc.size}};
  const auto [axis] = image.imir;  // its name differs between versions
  const unsigned turns = has(AVIF_TRANSFORM_IROT) ? image.irot.angle : 0U;
  return raster.picture(orientation_of_turns(turns, has(AVIF_TRANSFORM_IMIR) ? 1 + axis % 2U : 0), std::move(profile));
}

inline Picture read_avif(io::ByteView file, const Admission& admit) {
  const Released<avifDecoder> decoder(avifDecoderCreate(), avifDecoderDestroy);
  if (!decoder) throw std::bad_alloc();
  decoder->strictFlags = AVIF_STRICT_DISABLED;  // as in browsers: early encoders left out some properties
  // dav1d, the first choice otherwise, prints what it finds wrong, and libavif has no way to stop it.
  if (avifCodecName(AVIF_CODEC_CHOICE_AOM, AVIF_CODEC_FLAG_CAN_DECODE) != nullptr) {
    decoder->codecChoice = AVIF_CODEC_CHOICE_AOM;
  }
  decoder->ignoreExif = decoder->ignoreXMP = AVIF_TRUE;
  check_avif(avifDecoderSetIOMemory(decoder.get(), file.data(), file.size()), *decoder, file);
  check_avif(avifDecoderParse(decoder.get()), *decoder, file);
  if (decoder->imageCount > 1) io::several_frames(io::Format::avif);
  check_one_image(io::Format::avif, count_avif_images(file));  // libavif sees only the primary one
  admit({decoder->image->height, decoder->image->width});
  check_avif(avifDecoderNextImage(decoder.get()), *decoder, file);
  io::check_size({decoder->image->height, decoder->image->width}, admit.limits);
  return decoder->image->depth > 8 ? avif_picture<std::uint16_t>(*decoder, file)
                                   : avif_picture<std::uint8_t>(*decoder, file);
}

}  // namespace purify
