#pragma once
// The functions that iwmf/io/image.hpp declares. stb_image decodes a file only after its structure is checked.
// Files are encoded in memory: stb_image_write reports success on a full disk.

#include <iwmf/io/image.hpp>
#include <iwmf/io/image/bmp_header.hpp>
#include <iwmf/io/image/jpeg_feed.hpp>
#include <iwmf/io/image/orientation.hpp>
#include <iwmf/io/image/pnm.hpp>
#include <iwmf/io/image/stb.hpp>
#include <memory>

namespace iwmf::detail::io {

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

inline Decoded decode_png(ByteView file, const Admission& admit) {
  PngFile png = parse_png(file, admit);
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
  return {png.depth == 16 ? with(stb::stbi_load_16_from_memory) : with(stb::stbi_load_from_memory), png.depth == 16};
}

/// The segment with the four tables of the standard's annex K, which stb_image_write puts in every file.
inline Bytes standard_huffman_tables() {
  const Bytes file = encode(Format::jpeg, {{1, 1, 1}, {0}});
  std::size_t offset = 2;
  while (file[offset + 1] != 0xC4) offset += jpeg_segment(file, offset).size();
  const ByteView segment = jpeg_segment(file, offset);
  return {segment.begin(), segment.end()};
}

inline Image<float> decode_jpeg(ByteView file, const Admission& admit) {
  JpegFile jpeg = JpegParser(file, admit).parse();
  if (jpeg.arithmetic) unsupported("outside the purify command, arithmetic-coded JPEG");
  std::erase_if(jpeg.parts, [](const JpegPart& part) { return part.segment[1] == 0xCC || part.segment[1] == 0xE2; });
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

inline Image<float> decode_bmp(ByteView file, const Admission& admit) {
  const BmpFile bmp = parse_bmp(file, admit);
  const Bytes plain = canonical_bmp(bmp);
  const auto load = [&](int* width, int* height, int* channels) {
    const int wanted = bmp.grey() ? 1 : 0;
    auto* samples = stb::stbi_load_from_memory(plain.data(), stb_length(plain), width, height, channels, wanted);
    if (wanted != 0) *channels = wanted;
    return samples;
  };
  return load_with_stb(file, bmp.size, load, [](bool) {});
}

}  // namespace iwmf::detail::io

namespace iwmf::io {

IWMF_DETAIL_HEAVY Bytes encode(Format format, Samples samples) {
  using namespace detail::io;
  check_fits(format, samples.shape);
  if (format == Format::bmp) return encode_bmp(std::move(samples));
  if (format == Format::pnm) return encode_pnm(samples.shape, samples.sixteen_bits, std::move(samples.bytes));
  return write_with_stb(samples, [&](auto... arguments) {
    constexpr int quality = 95;
    return format == Format::png ? stb::stbi_write_png_to_func(arguments..., 0)
                                 : stb::stbi_write_jpg_to_func(arguments..., quality);
  });
}

IWMF_DETAIL_HEAVY Decoded decode(ByteView file, const Admission& admit) {
  using namespace detail::io;
  check_file_size(file.size(), admit.limits.max_file_bytes);
  const Format format = identify(file);
  if (format == Format::png) return decode_png(file, admit);
  if (format == Format::jpeg) return {decode_jpeg(file, admit)};
  if (format == Format::bmp) return {decode_bmp(file, admit)};
  if (format == Format::npy) detail::fail("this is a NumPy array; read it with iwmf::read_npy");
  if (format != Format::pnm) unsupported("outside the purify command, ", format_name(format));
  const PnmFile pnm = parse_pnm(file, admit);
  return {pnm_image(pnm), pnm.maximum > 255};
}

}  // namespace iwmf::io
