#pragma once
// The functions that iwmf/io/image.hpp declares. They check a file's structure, then let stb_image decode it.

#include <iwmf/io/image.hpp>
#include <iwmf/io/image/bmp_header.hpp>
#include <iwmf/io/image/encode.hpp>
#include <iwmf/io/image/jpeg_feed.hpp>
#include <iwmf/io/image/orientation.hpp>
#include <iwmf/io/image/pnm.hpp>
#include <memory>

namespace iwmf::detail::io {

/// `load(&width, &height, &channels)` is one of stb_image's functions. `check(decoded)` may know what went wrong.
template <class Load, class Check>
Image<float> load_with_stb(ByteView file, Size size, const Load& load, const Check& check) {
  int width = 0;
  int height = 0;
  int channels = 0;
  using Sample = std::remove_pointer_t<decltype(load(&width, &height, &channels))>;
  stb_out_of_memory = false;
  const std::unique_ptr<Sample, void (*)(void*)> samples(load(&width, &height, &channels), stb::stbi_image_free);
  if (stb_out_of_memory) throw std::bad_alloc();
  if (!samples && (std::max(size.height, size.width) > 1U << 24U || size.height * size.width >= 1U << 28U)) {
    fail("an image of ", size.width, " x ", size.height, " pixels is too large for stb_image");
  }
  check(samples != nullptr);
  if (!samples) damaged(format_name(identify(file)), "its image data is invalid");
  const Shape shape{static_cast<std::size_t>(height), static_cast<std::size_t>(width),
                    static_cast<std::size_t>(channels)};
  return upright_image(samples.get(), shape, std::numeric_limits<Sample>::max(), file_orientation(file));
}

inline int stb_length(ByteView file) {
  check_file_size(file.size(), INT_MAX);
  return static_cast<int>(file.size());
}

inline Image<float> decode_png(ByteView file, const ImageLimits& limits) {
  PngFile png = parse_png(file, limits);
  const Bytes plain = canonical_png(png);
  png.compressed = Bytes();
  // stb_image doubles its buffers: one for the compressed data, and one for rows of up to 8 bytes a pixel.
  stb_block_limit = 2 * (file.size() + png.size.height * (8 * png.size.width + 8)) + 65'536;
  const auto with = [&](auto load) {
    return load_with_stb(
        file, png.size, [&](auto... shape) { return load(plain.data(), stb_length(plain), shape..., 0); },
        [&](bool decoded) {
          if (!decoded && !png.ended) throw CutOff();
        });
  };
  return png.depth == 16 ? with(stb::stbi_load_16_from_memory) : with(stb::stbi_load_from_memory);
}

/// The segment with the four tables of the standard's annex K, which stb_image_write puts in every file.
inline Bytes standard_huffman_tables() {
  const Bytes file = encode(Format::jpeg, {{1, 1, 1}, {0}});
  std::size_t offset = 2;
  while (file[offset + 1] != 0xC4) offset += jpeg_segment(file, offset).size();
  const ByteView segment = jpeg_segment(file, offset);
  return {segment.begin(), segment.end()};
}

inline Image<float> decode_jpeg(ByteView file, const ImageLimits& limits) {
  JpegFile jpeg = parse_jpeg(file, limits);
  if (jpeg.standard_tables) jpeg.parts.insert(jpeg.parts.begin() + 1, JpegPart{standard_huffman_tables()});
  JpegFeed source(jpeg);
  const auto load = [&](int* width, int* height, int* channels) {
    const stb::stbi_io_callbacks callbacks{
        [](void* feed, char* target, int size) {
          return static_cast<int>(static_cast<JpegFeed*>(feed)->read(reinterpret_cast<std::uint8_t*>(target),
                                                                     static_cast<std::size_t>(size)));
        },
        [](void* feed, int count) { static_cast<JpegFeed*>(feed)->skip(static_cast<std::size_t>(count)); },
        [](void* feed) { return int{static_cast<JpegFeed*>(feed)->at_end()}; }};
    return stb::stbi_load_from_callbacks(&callbacks, &source, width, height, channels, 0);
  };
  return load_with_stb(file, jpeg.size, load, [&](bool decoded) { source.check(decoded); });
}

inline Image<float> decode_bmp(ByteView file, const ImageLimits& limits) {
  const BmpFile bmp = parse_bmp(file, limits);
  const Bytes plain = canonical_bmp(bmp);
  const auto load = [&](int* width, int* height, int* channels) {
    const int wanted = bmp.grey() ? 1 : 0;
    auto* samples = stb::stbi_load_from_memory(plain.data(), stb_length(plain), width, height, channels, wanted);
    if (wanted != 0) *channels = wanted;
    return samples;
  };
  return load_with_stb(file, bmp.size, load, [](bool) {});
}

/// PNG, JPEG, BMP or PPM, or else an error.
inline Format decodable_format(ByteView file) {
  const Format format = identify(file);
  if (format == Format::npy) fail("this is a NumPy array; read it with iwmf::read_npy");
  if (format > Format::pnm) unsupported("outside the purify command, ", format_name(format));
  return format;
}

}  // namespace iwmf::detail::io

namespace iwmf {

IWMF_DETAIL_HEAVY io::ImageHeader io::image_header(ByteView file, const ImageLimits& limits) {
  const Format format = detail::io::decodable_format(file);
  if (format == Format::jpeg) return {detail::io::parse_jpeg(file, limits).size};
  if (format == Format::bmp) return {detail::io::parse_bmp(file, limits).size};
  if (format == Format::png) {
    const detail::io::PngFile png = detail::io::parse_png(file, limits);
    return {png.size, png.depth == 16};
  }
  const detail::io::PnmFile pnm = detail::io::parse_pnm(file, limits);
  return {{pnm.shape[0], pnm.shape[1]}, pnm.maximum > 255};
}

IWMF_DETAIL_HEAVY Image<float> decode_image(std::span<const std::uint8_t> file, const ImageLimits& limits) {
  namespace io = detail::io;
  io::check_file_size(file.size(), limits.max_file_bytes);
  const io::Format format = io::decodable_format(file);
  if (format == io::Format::png) return io::decode_png(file, limits);
  if (format == io::Format::jpeg) return io::decode_jpeg(file, limits);
  return format == io::Format::bmp ? io::decode_bmp(file, limits) : io::pnm_image(io::parse_pnm(file, limits));
}

}  // namespace iwmf
