#pragma once
// Image files: PNG, JPEG, BMP, PPM and PGM. Needs stb_image and stb_image_write.

#include <iwmf/core/bytes.hpp>
#include <iwmf/core/compiled.hpp>
#include <iwmf/io/files/names.hpp>
#include <iwmf/io/image/format.hpp>
#include <iwmf/io/image/limits.hpp>

namespace iwmf::io {

/// Pixels for an encoder, height x width x channel. 16-bit samples have their high byte first, as in PNG and PPM.
struct Samples {
  Shape shape{};
  Bytes bytes{};
  bool sixteen_bits = false;  ///< Only for PPM and PGM.
};

IWMF_DETAIL_HEAVY Bytes encode(Format format, Samples samples);

struct Decoded {
  Image<float> image;
  bool sixteen_bits = false;  ///< The file had more than 8.
};

IWMF_DETAIL_HEAVY Decoded decode(ByteView file, const Admission& admit);

/// Refuses a large file whose start shows it to be no image or past a limit, before the rest takes memory.
/// `reader` is decode() or the like.
template <class Reader>
void check_start(InputFile& file, const ImageLimits& limits, const Reader& reader) {
  constexpr std::size_t start_bytes = std::size_t{4} << 20U;
  check_file_size(file.size(), limits.max_file_bytes);
  const ByteView start = file.head(start_bytes);
  identify(start);
  try {
    if (start.size() == start_bytes) reader(start, {limits, [](Size) { throw CutOff(); }});  // stops after the header
  } catch (const OverLimit&) {
    throw;
  } catch (const Error&) {
    return;  // the rest of the file may hold what the start lacks
  }
}

}  // namespace iwmf::io

namespace iwmf {

/// Decodes the bytes of a file, whose content decides its type. The image is upright, and has the file's own
/// channels: grey or RGB, then any alpha. 16 bits keep their precision.
inline Image<float> decode_image(std::span<const std::uint8_t> file, const ImageLimits& limits = {}) {
  return io::decode(file, {limits}).image;
}

/// Reads a file as decode_image does.
inline Image<float> read_image(const std::filesystem::path& path, const ImageLimits& limits = {}) {
  return io::naming(path, [&] {
    io::InputFile file(path);
    io::check_start(file, limits, io::decode);
    return decode_image(file.take_all(limits.max_file_bytes), limits);
  });
}

/// The bytes of a PNG, JPEG, BMP or PPM file, at 8 bits a channel.
template <class E>
std::vector<std::uint8_t> encode_image(const xt::xexpression<E>& image, io::Format format) {
  if (format > io::Format::pnm) detail::fail("images are encoded as PNG, JPEG, BMP or PPM, not ", format_name(format));
  io::Samples samples{.bytes = to_bytes(image)};
  std::copy_n(image.derived_cast().shape().begin(), samples.shape.size(), samples.shape.begin());
  return io::encode(format, std::move(samples));
}

/// Writes a file as encode_image does, in the type that the extension names. It is replaced whole or not at all.
template <class E>
void write_image(const std::filesystem::path& path, const xt::xexpression<E>& image) {
  io::naming(path, [&] {
    const auto format = io::format_of_extension(io::lower_extension(path));
    if (!format || *format > io::Format::pnm) detail::fail("the name must end in .png, .jpg, .bmp, .ppm or .pgm");
    io::write_file(path, encode_image(image, *format));
  });
}

}  // namespace iwmf

#ifndef IWMF_COMPILED
#include <iwmf/io/image/codecs.hpp>
#endif
