#pragma once
// Files are encoded in memory: stb_image_write reports success on a full disk.

#include <iwmf/core/bytes.hpp>
#include <iwmf/io/image/bmp_header.hpp>
#include <iwmf/io/image/stb.hpp>

namespace iwmf::detail::io {

inline constexpr int default_quality = 95;

/// Whole-number pixels, height x width x channel. 16-bit samples have their high byte first, as in PNG and PPM.
struct Samples {
  Shape shape{};
  bool sixteen_bits = false;
  Bytes bytes{};
};

template <class T>
Samples quantise(const T* values, const Shape& shape, bool sixteen_bits = false) {
  const std::size_t count = element_count(shape);
  Samples samples{shape, sixteen_bits, Bytes(sixteen_bits ? 2 * count : count)};
  if (!sixteen_bits) std::transform(values, values + count, samples.bytes.begin(), to_byte<T>);
  for (std::size_t i = 0; sixteen_bits && i < count; ++i) {
    const auto level = static_cast<unsigned>(std::lround(static_cast<double>(values[i]) * 65'535));
    samples.bytes[2 * i] = static_cast<std::uint8_t>(level >> 8U);
    samples.bytes[2 * i + 1] = static_cast<std::uint8_t>(level);
  }
  return samples;
}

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

/// Refuses to drop alpha or rows without a word.
inline void check_fits(Format format, const Shape& shape) {
  const auto [height, width, channels] = shape;
  if (channels > 4) fail("an image file holds 1 to 4 channels, but the image is ", shape_text(shape));
  if (channels % 2 == 0 && (format == Format::jpeg || format == Format::pnm)) {
    fail(format == Format::jpeg ? "JPEG" : "PPM or PGM", " cannot hold the image's alpha channel; write a PNG file");
  }
  const std::size_t longest = format == Format::jpeg ? 65'500 : format == Format::webp ? 16'383 : std::size_t{1} << 24U;
  if (std::max(height, width) > longest) {
    fail("this type of file holds up to ", longest, " pixels a side, but the image is ", width, " x ", height);
  }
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
    fail("there is not enough memory to encode the image");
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
  append(file, as_bytes(join(channels == 1 ? "P5\n" : "P6\n", width, ' ', height,
                             samples.sixteen_bits ? "\n65535\n" : "\n255\n")));
  append(file, samples.bytes);
  return file;
}

/// For 8-bit samples, and any format but WebP and .npy.
inline Bytes encode(Format format, Samples samples) {
  check_fits(format, samples.shape);
  if (format == Format::bmp) return encode_bmp(std::move(samples));
  if (format == Format::pnm) return encode_pnm(samples);
  return write_with_stb(samples, [&](auto... arguments) {
    return format == Format::png ? stb::stbi_write_png_to_func(arguments..., 0)
                                 : stb::stbi_write_jpg_to_func(arguments..., default_quality);
  });
}

}  // namespace iwmf::detail::io
