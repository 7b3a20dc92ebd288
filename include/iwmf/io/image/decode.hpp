#pragma once
// Checks a file's structure, then lets stb_image decode it.

#include <iwmf/io/image/bmp_header.hpp>
#include <iwmf/io/image/jpeg_feed.hpp>
#include <iwmf/io/image/png_chunks.hpp>
#include <iwmf/io/image/pnm.hpp>
#include <iwmf/io/image/stb.hpp>
#include <memory>

namespace iwmf::detail::io {

struct Decoded {
  Image<float> image;
  bool sixteen_bits = false;
};

/// `load(&width, &height, &channels)` is one of stb_image's functions.
template <class Load>
Image<float> load_with_stb(std::string_view kind, unsigned orientation, const Load& load) {
  int width = 0;
  int height = 0;
  int channels = 0;
  using Sample = std::remove_pointer_t<decltype(load(&width, &height, &channels))>;
  const std::unique_ptr<Sample, void (*)(void*)> samples(load(&width, &height, &channels), stb::stbi_image_free);
  if (!samples) fail("the ", kind, " file is damaged, or too large to decode");
  const Shape shape{static_cast<std::size_t>(height), static_cast<std::size_t>(width),
                    static_cast<std::size_t>(channels)};
  return upright_image(samples.get(), shape, std::numeric_limits<Sample>::max(), orientation);
}

inline int stb_length(ByteView file) {
  check_file_size(file.size(), INT_MAX);
  return static_cast<int>(file.size());
}

inline Decoded decode_png(ByteView file, const PngFile& png) {
  // stb_image doubles its buffers: one for the compressed data, and one for rows of up to 8 bytes a pixel.
  stb_block_limit = 2 * (file.size() + png.size.height * (8 * png.size.width + 8)) + 65'536;
  const auto with = [&](auto load) {
    return load_with_stb("PNG", png.orientation, [&](int* width, int* height, int* channels) {
      return load(file.data(), stb_length(file), width, height, channels, 0);
    });
  };
  if (png.depth == 16) return {with(stb::stbi_load_16_from_memory), true};
  return {with(stb::stbi_load_from_memory)};
}

inline Image<float> decode_jpeg(const JpegFile& jpeg) {
  JpegFeed source(jpeg);
  Image<float> image = load_with_stb("JPEG", jpeg.orientation, [&](int* width, int* height, int* channels) {
    const stb::stbi_io_callbacks callbacks{
        [](void* feed, char* target, int size) {
          return static_cast<int>(static_cast<JpegFeed*>(feed)->read(reinterpret_cast<std::uint8_t*>(target),
                                                                     static_cast<std::size_t>(size)));
        },
        [](void* feed, int count) { static_cast<JpegFeed*>(feed)->skip(static_cast<std::size_t>(count)); },
        [](void* feed) { return int{static_cast<JpegFeed*>(feed)->at_end()}; }};
    return stb::stbi_load_from_callbacks(&callbacks, &source, width, height, channels, 0);
  });
  if (source.lost_data()) damaged("JPEG", "part of its image data is missing");
  return image;
}

inline Image<float> decode_bmp(const BmpFile& bmp) {
  const Bytes file = canonical_bmp(bmp);
  return load_with_stb("BMP", 1, [&](int* width, int* height, int* channels) {
    const int wanted = bmp.grey() ? 1 : 0;
    auto* samples = stb::stbi_load_from_memory(file.data(), stb_length(file), width, height, channels, wanted);
    if (wanted != 0) *channels = wanted;
    return samples;
  });
}

/// Refuses a large file for what its start shows, before the rest is read.
inline void check_start(InputFile& file, const ImageLimits& limits) {
  constexpr std::size_t start_bytes = std::size_t{4} << 20U;
  check_file_size(file.size(), limits.max_file_bytes);
  const ByteView start = file.head(start_bytes);
  const Format format = identify(start);
  if (start.size() < start_bytes) return;
  try {
    if (format == Format::png) parse_png(start, limits);
    if (format == Format::jpeg) parse_jpeg(start, limits);
    if (format == Format::bmp) parse_bmp(start, limits);
    if (format == Format::pnm) parse_pnm(start, limits);
  } catch (const CutOff&) {
    return;  // nothing was wrong as far as the start goes
  }
}

inline Decoded decode(ByteView file, const ImageLimits& limits) {
  check_file_size(file.size(), limits.max_file_bytes);
  const Format format = identify(file);
  if (format == Format::png) return decode_png(file, parse_png(file, limits));
  if (format == Format::jpeg) return {decode_jpeg(parse_jpeg(file, limits))};
  if (format == Format::bmp) return {decode_bmp(parse_bmp(file, limits))};
  if (format == Format::npy) fail("this is a NumPy array; read it with iwmf::read_npy");
  if (format != Format::pnm) unsupported("outside the purify command, ", format_name(format));
  const PnmFile pnm = parse_pnm(file, limits);
  return {pnm_image(pnm), pnm.maximum > 255};
}

}  // namespace iwmf::detail::io
