#pragma once
// The functions that iwmf/io/image.hpp declares.

#include <iwmf/io/image.hpp>
#include <iwmf/io/image/decode.hpp>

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
  return detail::io::decode(file, limits);
}

IWMF_DETAIL_HEAVY io::Bytes detail::encode_bytes(io::Format format, const Shape& shape, io::Bytes samples) {
  return io::encode(format, {shape, std::move(samples)});
}

}  // namespace iwmf
