#pragma once
// libwebp's simple interface, as a writer and reader.

#include <webp/decode.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include <map>

#include "io/sample_files.hpp"

namespace samples {

inline WebPData webp_data(const std::string& bytes) {
  return {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()};
}

/// Lossless RGBA, with further chunks by their type. More than one frame makes an animation.
inline std::string libwebp_write(const Pixels& rgba, const std::map<std::string, std::string>& chunks = {},
                                 int frames = 1) {
  const std::vector<std::uint8_t> bytes(rgba.values.begin(), rgba.values.end());
  const auto width = static_cast<int>(rgba.width);
  std::uint8_t* coded = nullptr;
  const std::size_t size =
      WebPEncodeLosslessRGBA(bytes.data(), width, static_cast<int>(rgba.height), 4 * width, &coded);
  WebPMuxFrameInfo frame{};
  frame.bitstream = {coded, size};
  frame.id = WEBP_CHUNK_ANMF;

  WebPMux* mux = WebPMuxNew();
  if (frames == 1) {
    WebPMuxSetImage(mux, &frame.bitstream, 1);
  } else {
    const WebPMuxAnimParams animation{};
    WebPMuxSetAnimationParams(mux, &animation);
    for (int i = 0; i < frames; ++i) WebPMuxPushFrame(mux, &frame, 1);
  }
  for (const auto& [type, content] : chunks) {
    const WebPData data = webp_data(content);
    WebPMuxSetChunk(mux, type.c_str(), &data, 1);
  }
  WebPData whole{};
  WebPMuxAssemble(mux, &whole);
  std::string file(whole.bytes, whole.bytes + whole.size);
  WebPDataClear(&whole);
  WebPMuxDelete(mux);
  WebPFree(coded);
  return file;
}

/// Always RGBA.
inline Pixels libwebp_read(const std::string& file) {
  int width = 0;
  int height = 0;
  std::uint8_t* bytes = WebPDecodeRGBA(webp_data(file).bytes, file.size(), &width, &height);
  Pixels pixels{static_cast<std::size_t>(height), static_cast<std::size_t>(width), 4};
  if (bytes != nullptr) pixels.values.assign(bytes, bytes + pixels.height * pixels.width * 4);
  WebPFree(bytes);
  return pixels;
}

}  // namespace samples
