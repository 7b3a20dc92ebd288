#include "picture.hpp"

#include <iwmf/io/image.hpp>

#include "jpeg_reader.hpp"
#include "jpeg_writer.hpp"
#include "png_reader.hpp"
#include "png_writer.hpp"
#include "webp_reader.hpp"
#include "webp_writer.hpp"

namespace purify {
namespace {

/// BMP, PPM and PGM have no library of their own.
class PlainReader final : public Reader {
 public:
  PlainReader(io::ByteView file, const iwmf::ImageLimits& limits)
      : file_(file), limits_(limits), header_(io::image_header(file, limits)) {}

  [[nodiscard]] iwmf::Size size() const override { return header_.size; }
  Picture decode() override { return {iwmf::decode_image(file_, limits_), header_.sixteen_bits}; }

 private:
  io::ByteView file_;
  iwmf::ImageLimits limits_;
  io::ImageHeader header_;
};

std::unique_ptr<Reader> open_reader(io::ByteView file, const iwmf::ImageLimits& limits) {
  io::check_file_size(file.size(), limits.max_file_bytes);
  const io::Format format = io::identify(file);
  if (format == io::Format::png) return std::make_unique<PngReader>(file, limits);
  if (format == io::Format::jpeg) return std::make_unique<JpegReader>(file, limits);
  if (format == io::Format::webp) return std::make_unique<WebpReader>(file, limits);
  if (io::is_writable(format)) return std::make_unique<PlainReader>(file, limits);
  return open_optional_reader(format, file, limits);
}

/// float32, height x width x channel.
io::Bytes encode_npy(const iwmf::Image<float>& image) {
  io::Bytes file = io::encode_npy_header(
      {.big_endian = std::endian::native == std::endian::big, .shape = {image.shape().begin(), image.shape().end()}});
  io::append(file, {reinterpret_cast<const std::uint8_t*>(image.data()), image.size() * sizeof(float)});
  return file;
}

io::Bytes encode_pnm(Samples samples) {
  const auto [height, width, channels] = samples.shape;
  const std::string header =
      join(channels == 1 ? "P5\n" : "P6\n", width, ' ', height, samples.sixteen_bits ? "\n65535\n" : "\n255\n");
  samples.bytes.insert(samples.bytes.begin(), header.begin(), header.end());
  return std::move(samples.bytes);
}

/// Turns the image back, and returns an EXIF block with the one tag; empty if there is no turn.
io::Bytes undo_turn(Picture& picture, io::Format format) {
  const unsigned turn = picture.orientation;
  if (turn == 1) return {};
  if (format != io::Format::png && format != io::Format::jpeg && format != io::Format::webp) {
    fail(io::format_name(format), " cannot hold the photo's orientation tag; choose --format png");
  }
  picture.image = io::upright_image(picture.image.data(), picture.image.shape(), 1,
                                    turn == 6   ? 8
                                    : turn == 8 ? 6
                                                : turn);
  // TIFF's header, and a directory of one entry: the tag 0x0112, with one 16-bit number.
  return {'I', 'I', 42, 0, 8, 0, 0, 0, 1, 0, 0x12, 1, 3, 0, 1, 0, 0, 0, static_cast<std::uint8_t>(turn),
          0,   0,   0,  0, 0, 0, 0};
}

}  // namespace

void check_picture_start(io::InputFile& file, const iwmf::ImageLimits& limits) {
  io::check_start(file, limits, open_reader);
}

iwmf::Size stored_size(io::ByteView file, const iwmf::ImageLimits& limits) { return open_reader(file, limits)->size(); }

Picture decode_picture(io::ByteView file, const iwmf::ImageLimits& limits) {
  return open_reader(file, limits)->decode();
}

io::Bytes encode_picture(Picture picture, io::Format format, std::optional<int> quality) {
  constexpr int default_jpeg_quality = 95;
  const io::Bytes exif = undo_turn(picture, format);
  if (format == io::Format::npy) return encode_npy(picture.image);
  if (format == io::Format::bmp || !io::is_writable(format)) return iwmf::encode_image(picture.image, format);
  io::check_fits(format, picture.image.shape());
  const bool sixteen_bits = picture.sixteen_bits && (format == io::Format::png || format == io::Format::pnm);
  Samples samples = quantise(picture.image, sixteen_bits);
  picture.image = iwmf::Image<float>();  // makes room for the file
  if (format == io::Format::png) return PngWriter().encode(samples, picture.profile, exif);
  if (format == io::Format::webp) return encode_webp(std::move(samples), picture.profile, exif, quality);
  if (format == io::Format::pnm) return encode_pnm(std::move(samples));
  return JpegWriter().encode(std::move(samples), picture.profile, exif, quality.value_or(default_jpeg_quality));
}

}  // namespace purify
