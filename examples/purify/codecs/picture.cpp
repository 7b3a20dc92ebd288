#include "picture.hpp"

#include <cmath>
#include <iwmf/io/image.hpp>

#include "jpeg.hpp"
#include "png.hpp"
#include "webp.hpp"

namespace purify {
namespace {

io::Bytes quantise(const iwmf::Image<float>& image, bool sixteen_bits) {
  const std::size_t count = image.size();
  io::Bytes samples(sixteen_bits ? 2 * count : count);
  const float* values = image.data();
  std::uint8_t* bytes = samples.data();
  for (std::size_t i = 0; !sixteen_bits && i < count; ++i) {
    bytes[i] = static_cast<std::uint8_t>(values[i] * 255 + 0.5F);  // NOLINT(bugprone-incorrect-roundings): not negative
  }
  for (std::size_t i = 0; sixteen_bits && i < count; ++i) {
    const auto level = static_cast<unsigned>(std::lround(static_cast<double>(values[i]) * 65'535));
    bytes[2 * i] = static_cast<std::uint8_t>(level >> 8U);
    bytes[2 * i + 1] = static_cast<std::uint8_t>(level);
  }
  return samples;
}

/// float32, height x width x channel.
io::Bytes write_npy(const iwmf::Image<float>& image) {
  io::Bytes file = io::encode_npy_header(
      {.big_endian = std::endian::native == std::endian::big, .shape = {image.shape().begin(), image.shape().end()}});
  io::append(file, {reinterpret_cast<const std::uint8_t*>(image.data()), image.size() * sizeof(float)});
  return file;
}

/// Turns the image back, and returns an EXIF block with the one tag; empty if there is no turn.
io::Bytes undo_turn(Picture& picture, io::Format format) {
  const unsigned turn = picture.orientation, back = turn == 6 || turn == 8 ? 14 - turn : turn;
  if (turn == 1) return {};
  if (format != io::Format::png && format != io::Format::jpeg && format != io::Format::webp) {
    fail(io::format_name(format), " cannot hold the photo's orientation tag; choose --format png");
  }
  picture.image = io::upright_image(picture.image.data(), picture.image.shape(), 1, back);
  // TIFF's header, and a directory of one entry: the tag 0x0112, with one 16-bit number.
  io::Bytes exif{'I', 'I', 42, 0, 8, 0, 0, 0, 1, 0, 0x12, 1, 3, 0, 1, 0, 0, 0};
  io::append_little_endian(exif, turn, 8);
  return exif;
}

}  // namespace

Picture decode_picture(io::ByteView file, const Admission& admit) {
  io::check_file_size(file.size(), admit.limits.max_file_bytes);
  const io::Format format = io::identify(file);
  errno = 0;
  if (format == io::Format::png) return read_png(file, admit);
  if (format == io::Format::jpeg) return read_jpeg(file, admit);
  if (format == io::Format::webp) return read_webp(file, admit);
  if (!io::is_writable(format)) return read_optional(format, file, admit);
  io::Decoded decoded = io::decode(file, admit);  // BMP, PPM and PGM have no library of their own
  return {std::move(decoded.image), decoded.sixteen_bits};
}

io::Bytes encode_picture(Picture picture, io::Format format, std::optional<int> quality) {
  constexpr int default_jpeg_quality = 95;
  io::Bytes exif = undo_turn(picture, format);
  if (format == io::Format::npy) return write_npy(picture.image);
  io::check_fits(format, picture.image.shape());
  const bool deep = picture.sixteen_bits && (format == io::Format::png || format == io::Format::pnm);
  Samples samples{picture.image.shape(), deep, quantise(picture.image, deep), std::move(exif),
                  std::move(picture.profile)};
  picture.image = iwmf::Image<float>();  // makes room for the file
  if (format == io::Format::png) return write_png(samples);
  if (format == io::Format::webp) return write_webp(samples, quality);
  if (format == io::Format::jpeg) return write_jpeg(std::move(samples), quality.value_or(default_jpeg_quality));
  return io::encode(format, {samples.shape, std::move(samples.bytes), deep});
}

}  // namespace purify
