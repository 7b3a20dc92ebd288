#pragma once
// Files are encoded in memory: stb_image_write reports success on a full disk.

#include <iwmf/io/image.hpp>
#include <iwmf/io/image/bmp_header.hpp>
#include <iwmf/io/image/stb.hpp>

namespace iwmf::detail::io {

inline constexpr int default_quality = 95;

/// 8-bit grey as RGB, keeping any alpha.
inline Samples as_colour(Samples samples) {
  const auto [height, width, channels] = samples.shape;
  if (channels > 2) return samples;
  Samples colour{.shape = {height, width, channels + 2}};
  colour.bytes.reserve(element_count(colour.shape));
  for (std::size_t i = 0; i < samples.bytes.size(); i += channels) {
    colour.bytes.insert(colour.bytes.end(), 3, samples.bytes[i]);
    if (channels == 2) colour.bytes.push_back(samples.bytes[i + 1]);
  }
  return colour;
}

/// `write(sink, context, width, height, channels, bytes)` is one of stb_image_write's functions.
template <class Write>
Bytes write_with_stb(const Samples& samples, const Write& write) {
  if (samples.bytes.size() > INT_MAX / 3) fail("the image is too large to encode: ", shape_text(samples.shape));
  const auto sink = [](void* file, void* data, int size) {
    append(*static_cast<Bytes*>(file), {static_cast<const std::uint8_t*>(data), static_cast<std::size_t>(size)});
  };
  const auto extent = [&](std::size_t axis) { return static_cast<int>(samples.shape[axis]); };
  Bytes file;
  if (write(+sink, &file, extent(1), extent(0), extent(2), samples.bytes.data()) == 0) {
    fail(ErrorKind::out_of_memory, "there is not enough memory to encode the image");
  }
  return file;
}

inline Bytes encode_bmp(Samples samples) {
  const auto [height, width, channels] = samples.shape;
  if (channels != 1) return write_with_stb(as_colour(std::move(samples)), stb::stbi_write_bmp_to_func);
  // stb_image_write would turn grey into colour.
  BmpFile bmp{.size = {height, width}, .bits = 8};
  for (std::uint32_t level = 0; level < 256; ++level) bmp.palette.push_back(level * 0x010101U);
  Bytes rows;
  for (std::size_t y = height; y-- > 0;) {
    append(rows, ByteView(samples.bytes).subspan(y * width, width));
    rows.resize(round_up(rows.size(), 4));
  }
  bmp.rows = rows;
  return canonical_bmp(bmp);
}

inline Bytes encode_pnm(const Samples& samples) {
  const auto [height, width, channels] = samples.shape;
  Bytes file;
  append(file, as_bytes(join(channels == 1 ? "P5\n" : "P6\n", width, ' ', height, "\n255\n")));
  append(file, samples.bytes);
  return file;
}

IWMF_DETAIL_HEAVY Bytes encode(Format format, Samples samples) {
  check_fits(format, samples.shape);
  if (format == Format::bmp) return encode_bmp(std::move(samples));
  if (format == Format::pnm) return encode_pnm(samples);
  return write_with_stb(samples, [&](auto... arguments) {
    return format == Format::png ? stb::stbi_write_png_to_func(arguments..., 0)
                                 : stb::stbi_write_jpg_to_func(arguments..., default_quality);
  });
}

}  // namespace iwmf::detail::io
