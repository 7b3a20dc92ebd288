#pragma once
// An image with what its file said about it, in and out of every type of file that the command knows.

#include <iwmf/io/image/decode.hpp>

#include "jpeg.hpp"
#include "png.hpp"
#include "webp.hpp"

namespace purify {

struct Picture {
  iwmf::Image<float> image;
  bool sixteen_bits = false;
  ColourProfile profile{};
};

/// Refuses a large file for what its start shows, before the rest is read.
inline void check_picture_start(io::InputFile& file, const iwmf::ImageLimits& limits) {
  io::check_start(file, limits);
  const io::ByteView head = file.head(io::signature_bytes);
  if (io::identify(head) == io::Format::webp) webp_features(head, limits);
}

/// Without decoding, and before any EXIF rotation.
inline iwmf::Size stored_size(io::ByteView file, const iwmf::ImageLimits& limits) {
  const io::Format format = io::identify(file);
  if (format == io::Format::png) return io::parse_png(file, limits).size;
  if (format == io::Format::jpeg) return io::parse_jpeg(file, limits).size;
  if (format == io::Format::bmp) return io::parse_bmp(file, limits).size;
  if (format == io::Format::webp) {
    const WebPBitstreamFeatures features = webp_features(file, limits);
    return {static_cast<std::size_t>(features.height), static_cast<std::size_t>(features.width)};
  }
  if (format != io::Format::pnm) io::unsupported(io::format_name(format));
  const iwmf::Shape shape = io::parse_pnm(file, limits).shape;
  return {shape[0], shape[1]};
}

inline Picture decode_picture(io::ByteView file, const iwmf::ImageLimits& limits) {
  const io::Format format = io::identify(file);
  if (format == io::Format::webp) return {decode_webp(file, limits), false, {webp_chunk(file, "ICCP")}};
  io::Decoded decoded = io::decode(file, limits);
  Picture picture{std::move(decoded.image), decoded.sixteen_bits};
  if (format == io::Format::png) picture.profile = png_profile(file);
  if (format == io::Format::jpeg) picture.profile = jpeg_profile(io::parse_jpeg(file, limits));
  return picture;
}

/// float32, height x width x channel.
inline io::Bytes encode_npy(const iwmf::Image<float>& image) {
  io::Bytes file = io::encode_npy_header(
      {.big_endian = std::endian::native == std::endian::big, .shape = {image.shape().begin(), image.shape().end()}});
  io::append(file, {reinterpret_cast<const std::uint8_t*>(image.data()), image.size() * sizeof(float)});
  return file;
}

inline io::Bytes encode_picture(Picture picture, io::Format format, std::optional<int> quality) {
  if (format == io::Format::npy) return encode_npy(picture.image);
  const bool sixteen_bits = picture.sixteen_bits && (format == io::Format::png || format == io::Format::pnm);
  io::check_fits(format, picture.image.shape());
  io::Samples samples = io::quantise(picture.image.data(), picture.image.shape(), sixteen_bits);
  picture.image = iwmf::Image<float>();  // makes room for the file
  if (format == io::Format::png) return PngWriter().encode(samples, picture.profile);
  if (format == io::Format::webp) return encode_webp(std::move(samples), picture.profile, quality);
  if (format == io::Format::jpeg) {
    return JpegWriter().encode(std::move(samples), picture.profile, quality.value_or(io::default_quality));
  }
  return format == io::Format::bmp ? io::encode_bmp(std::move(samples)) : io::encode_pnm(samples);
}

}  // namespace purify
