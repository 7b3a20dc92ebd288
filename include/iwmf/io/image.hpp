#pragma once
// Image files: PNG, JPEG, BMP, PPM and PGM. Needs stb_image and stb_image_write.

#include <iwmf/io/files/names.hpp>
#include <iwmf/io/image/decode.hpp>
#include <iwmf/io/image/encode.hpp>

namespace iwmf {

/// Decodes the bytes of a file, whose content decides its type. The image is upright, and has the file's own
/// channels: grey or RGB, then any alpha. 16 bits keep their precision.
inline Image<float> decode_image(std::span<const std::uint8_t> file, const ImageLimits& limits = {}) {
  return detail::io::decode(file, limits);
}

/// Reads a file as decode_image does.
inline Image<float> read_image(const std::filesystem::path& path, const ImageLimits& limits = {}) {
  return io::naming(path, [&] {
    io::InputFile file(path);
    io::check_start(file, limits, io::image_header);
    return decode_image(file.take_all(limits.max_file_bytes), limits);
  });
}

/// The bytes of a PNG, JPEG, BMP or PPM file, at 8 bits a channel.
template <class E>
std::vector<std::uint8_t> encode_image(const xt::xexpression<E>& image, io::Format format) {
  if (format > io::Format::pnm) detail::fail("images are encoded as PNG, JPEG, BMP or PPM, not ", format_name(format));
  detail::io::Samples samples{.bytes = to_bytes(image)};
  std::copy_n(image.derived_cast().shape().begin(), samples.shape.size(), samples.shape.begin());
  return detail::io::encode(format, std::move(samples));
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
