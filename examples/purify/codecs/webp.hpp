#pragma once
// Reading and writing WebP with libwebp.

#include <webp/decode.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include "codec.hpp"

namespace purify {

/// As in viewers, a chunk counts if it is both announced and there. libwebpmux would refuse the file for either.
inline io::ByteView webp_chunk(io::ByteView file, std::string_view type, WebPFeatureFlags flag) {
  if (!io::has_at(file, 12, "VP8X") || (io::little_endian(file, 20, 1) & flag) == 0) return {};
  for (std::size_t offset = 12; offset + 8 <= file.size();) {
    const std::size_t size = io::little_endian(file, offset + 4, 4);
    if (size > file.size() - offset - 8) break;
    if (io::has_at(file, offset, type)) return file.subspan(offset + 8, size);
    offset += 8 + size + size % 2;
  }
  return {};
}

inline Picture read_webp(io::ByteView file, const Admission& admit) {
  const auto check = [](VP8StatusCode status) {
    if (status == VP8_STATUS_OUT_OF_MEMORY) throw std::bad_alloc();
    if (status == VP8_STATUS_NOT_ENOUGH_DATA) throw io::CutOff();
    if (status != VP8_STATUS_OK) library_failed(io::Format::webp, "its image data is invalid");
  };
  WebPDecoderConfig config{};
  if (WebPInitDecoderConfig(&config) == 0) fail("libwebp has the wrong version");
  check(WebPGetFeatures(file.data(), file.size(), &config.input));
  if (config.input.has_animation != 0) io::several_frames(io::Format::webp);
  const iwmf::Size size = make_size(config.input.height, config.input.width);
  admit(size);
  if (std::uint64_t{io::little_endian(file, 4, 4)} + 8 > file.size()) throw io::CutOff();

  const bool alpha = config.input.has_alpha != 0;
  Raster<std::uint8_t> raster{{size.height, size.width, alpha ? 4U : 3U}};
  config.output.colorspace = alpha ? MODE_RGBA : MODE_RGB;
  config.output.is_external_memory = 1;
  config.output.u.RGBA = {raster.samples.data(), config.input.width * (alpha ? 4 : 3), raster.samples.size()};
  check(WebPDecode(file.data(), file.size(), &config));
  const io::ByteView icc = webp_chunk(file, "ICCP", ICCP_FLAG);
  return raster.picture(io::exif_orientation(webp_chunk(file, "EXIF", EXIF_FLAG), webp_chunk(file, "XMP ", XMP_FLAG)),
                        {{icc.begin(), icc.end()}});
}

inline io::Bytes with_webp_chunks(const WebPData& file, io::ByteView icc, io::ByteView exif) {
  const Released<WebPMux> mux(WebPMuxCreate(&file, 0), WebPMuxDelete);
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
inline io::Bytes write_webp(const Samples& samples, std::optional<int> quality) {
  WebPConfig config;
  WebPPicture picture;
  if (WebPConfigInit(&config) == 0 || WebPPictureInit(&picture) == 0) fail("libwebp has the wrong version");
  const Released<WebPPicture> picture_owner(&picture, WebPPictureFree);
  WebPMemoryWriter writer;
  WebPMemoryWriterInit(&writer);
  const Released<WebPMemoryWriter> writer_owner(&writer, WebPMemoryWriterClear);

  const auto [height, width, channels] = samples.shape;
  config.lossless = quality ? 0 : 1;
  config.quality = static_cast<float>(quality.value_or(25));  // when lossless, this is the effort
  config.exact = 1;                                           // keeps the colour of transparent pixels
  picture.use_argb = 1;
  picture.height = static_cast<int>(height);
  picture.width = static_cast<int>(width);
  picture.writer = WebPMemoryWrite;
  picture.custom_ptr = &writer;
  if (WebPPictureAlloc(&picture) == 0) throw std::bad_alloc();
  for (std::size_t i = 0, step = channels > 2 ? 1 : 0; i < height * width; ++i) {
    const auto sample = [&, first = i * channels](std::size_t c) -> std::uint32_t { return samples.bytes[first + c]; };
    const std::uint32_t alpha = channels % 2 == 0 ? sample(channels - 1) : 255;
    picture.argb[i] = alpha << 24U | sample(0) << 16U | sample(step) << 8U | sample(2 * step);
  }
  if (WebPEncode(&config, &picture) == 0) {
    if (picture.error_code <= VP8_ENC_ERROR_BITSTREAM_OUT_OF_MEMORY) throw std::bad_alloc();
    fail("libwebp cannot encode the image (its error ", picture.error_code, "); write a PNG file");
  }
  return with_webp_chunks({writer.mem, writer.size}, samples.profile.icc_for(3), samples.exif);
}

}  // namespace purify
