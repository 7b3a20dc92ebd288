#pragma once
// Reading and writing WebP with libwebp.

#include <webp/decode.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include <iwmf/io/image/encode.hpp>
#include <memory>

#include "colour_profile.hpp"

namespace purify {

template <class T>
using Released = std::unique_ptr<T, void (*)(T*)>;

/// Needs only the start of the file.
inline WebPBitstreamFeatures webp_features(io::ByteView file, const iwmf::ImageLimits& limits) {
  WebPBitstreamFeatures features;
  const VP8StatusCode status = WebPGetFeatures(file.data(), file.size(), &features);
  if (status == VP8_STATUS_NOT_ENOUGH_DATA) throw io::CutOff();
  if (status != VP8_STATUS_OK) io::damaged("WebP", "its header is invalid");
  if (features.has_animation != 0) {
    fail("animated WebP is not supported; split it first, for example with: magick IN -coalesce frame%d.png");
  }
  io::check_size({static_cast<std::size_t>(features.height), static_cast<std::size_t>(features.width)}, limits);
  return features;
}

/// Empty if the file has none of this type.
inline io::Bytes webp_chunk(io::ByteView file, const char* type) {
  const WebPData whole{file.data(), file.size()};
  const Released<WebPMux> mux(WebPMuxCreate(&whole, 0), WebPMuxDelete);
  if (!mux) io::damaged("WebP", "its chunks are invalid");
  WebPData chunk{};
  if (WebPMuxGetChunk(mux.get(), type, &chunk) != WEBP_MUX_OK) return {};
  return {chunk.bytes, chunk.bytes + chunk.size};
}

inline iwmf::Image<float> decode_webp(io::ByteView file, const iwmf::ImageLimits& limits) {
  if (std::uint64_t{io::little_endian(file, 4, 4)} + 8 > file.size()) throw io::CutOff();
  const WebPBitstreamFeatures features = webp_features(file, limits);
  const auto decode = features.has_alpha != 0 ? WebPDecodeRGBA : WebPDecodeRGB;
  int width = 0;
  int height = 0;
  const std::unique_ptr<std::uint8_t, void (*)(void*)> samples(decode(file.data(), file.size(), &width, &height),
                                                               WebPFree);
  if (!samples) io::damaged("WebP", "its image data is invalid");
  const iwmf::Shape shape{static_cast<std::size_t>(height), static_cast<std::size_t>(width),
                          features.has_alpha != 0 ? 4U : 3U};
  return io::upright_image(samples.get(), shape, 255, io::exif_orientation(webp_chunk(file, "EXIF")));
}

inline io::Bytes with_webp_profile(io::ByteView file, io::ByteView icc) {
  const WebPData whole{file.data(), file.size()};
  const WebPData profile{icc.data(), icc.size()};
  const Released<WebPMux> mux(WebPMuxCreate(&whole, 0), WebPMuxDelete);
  WebPData result{};
  const Released<WebPData> owner(&result, [](WebPData* data) { WebPDataClear(data); });
  if (!mux || WebPMuxSetChunk(mux.get(), "ICCP", &profile, 0) != WEBP_MUX_OK ||
      WebPMuxAssemble(mux.get(), &result) != WEBP_MUX_OK) {
    throw std::bad_alloc();
  }
  return {result.bytes, result.bytes + result.size};
}

/// Lossless without a quality. WebP has no grey, so grey is written as colour.
inline io::Bytes encode_webp(io::Samples samples, const ColourProfile& profile, std::optional<int> quality) {
  samples = io::as_colour(std::move(samples));
  WebPConfig config;
  WebPPicture picture;
  if (WebPConfigInit(&config) == 0 || WebPPictureInit(&picture) == 0) fail("libwebp has the wrong version");
  const Released<WebPPicture> picture_owner(&picture, WebPPictureFree);
  WebPMemoryWriter writer;
  WebPMemoryWriterInit(&writer);
  const Released<WebPMemoryWriter> writer_owner(&writer, WebPMemoryWriterClear);

  config.lossless = quality ? 0 : 1;
  config.quality = static_cast<float>(quality.value_or(25));  // when lossless, this is the effort
  config.exact = 1;                                           // keeps the colour of transparent pixels
  picture.use_argb = 1;
  picture.height = static_cast<int>(samples.shape[0]);
  picture.width = static_cast<int>(samples.shape[1]);
  picture.writer = WebPMemoryWrite;
  picture.custom_ptr = &writer;
  const auto channels = static_cast<int>(samples.shape[2]);
  const auto load = channels == 4 ? WebPPictureImportRGBA : WebPPictureImportRGB;
  if (load(&picture, samples.bytes.data(), picture.width * channels) == 0 || WebPEncode(&config, &picture) == 0) {
    fail("libwebp cannot encode the image (its error ", picture.error_code, "); write a PNG file");
  }
  const io::ByteView file(writer.mem, writer.size);
  const io::ByteView icc = profile.icc_for(3);
  return icc.empty() ? io::Bytes(file.begin(), file.end()) : with_webp_profile(file, icc);
}

}  // namespace purify
