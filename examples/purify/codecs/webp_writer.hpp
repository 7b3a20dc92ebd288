#pragma once
// Writing WebP with libwebp.

#include <webp/encode.h>
#include <webp/mux.h>

#include "reader.hpp"
#include "samples.hpp"

namespace purify {

/// Keeps any alpha.
inline Samples grey_as_colour(const Samples& grey) {
  const auto [height, width, channels] = grey.shape;
  Samples colour{.shape = {height, width, channels + 2}};
  for (std::size_t i = 0; i < grey.bytes.size(); i += channels) {
    colour.bytes.insert(colour.bytes.end(), 3, grey.bytes[i]);
    if (channels == 2) colour.bytes.push_back(grey.bytes[i + 1]);
  }
  return colour;
}

inline io::Bytes with_webp_chunks(io::ByteView file, io::ByteView icc, io::ByteView exif) {
  const WebPData whole{file.data(), file.size()};
  const Released<WebPMux> mux(WebPMuxCreate(&whole, 0), WebPMuxDelete);
  const auto add = [&](const char* type, io::ByteView bytes) {
    const WebPData chunk{bytes.data(), bytes.size()};
    return bytes.empty() || WebPMuxSetChunk(mux.get(), type, &chunk, 0) == WEBP_MUX_OK;
  };
  WebPData result{};
  const Released<WebPData> owner(&result, [](WebPData* data) { WebPDataClear(data); });
  if (!mux || !add("ICCP", icc) || !add("EXIF", exif) || WebPMuxAssemble(mux.get(), &result) != WEBP_MUX_OK) {
    throw std::bad_alloc();
  }
  return {result.bytes, result.bytes + result.size};
}

/// Lossless without a quality. WebP has no grey, so grey is written as colour.
inline io::Bytes encode_webp(Samples samples, const ColourProfile& profile, io::ByteView exif,
                             std::optional<int> quality) {
  if (samples.shape[2] <= 2) samples = grey_as_colour(samples);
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
    if (picture.error_code <= VP8_ENC_ERROR_BITSTREAM_OUT_OF_MEMORY) throw std::bad_alloc();
    fail("libwebp cannot encode the image (its error ", picture.error_code, "); write a PNG file");
  }
  return with_webp_chunks({writer.mem, writer.size}, profile.icc_for(3), exif);
}

}  // namespace purify
