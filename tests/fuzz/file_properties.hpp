#pragma once
// What must hold for any bytes at all. The fuzzers and the seeded tests share it.
// A function returns whether the bytes were accepted, and throws std::logic_error if a property fails.

#include <iwmf/io/image.hpp>
#include <iwmf/io/image/jpeg_feed.hpp>
#include <iwmf/io/image/orientation.hpp>
#include <iwmf/io/npy.hpp>

namespace file_properties {

namespace io = iwmf::detail::io;

inline constexpr iwmf::ImageLimits limits{.max_pixels = 1 << 14};

inline void demand(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

template <class Read>
bool accepted(const Read& read) {
  try {
    read();
    return true;
  } catch (const iwmf::Error& error) {
    demand(*error.what() != '\0' && io::printable(error.what()) == error.what(), "a refusal is one printable line");
    return false;
  }
}

inline void check_values(std::span<const float> values) {
  demand(std::all_of(values.begin(), values.end(), [](float value) { return value >= 0 && value <= 1; }),
         "pixels are in [0, 1]");
}

inline bool image_decodes(io::ByteView file) {
  return accepted([&] {
    const iwmf::Image<float> image = iwmf::decode_image(file, limits);
    demand(image.size() > 0 && image.shape(0) * image.shape(1) <= limits.max_pixels && image.shape(2) <= 4,
           "an image is within the limits");
    check_values({image.data(), image.size()});
  });
}

/// The project's own part of reading a JPEG file, without stb_image.
inline bool jpeg_parses(io::ByteView file) {
  return accepted([&] {
    const io::JpegFile jpeg = io::JpegParser(file, {limits}).parse();
    const unsigned orientation = io::file_orientation(file);
    demand(orientation >= 1 && orientation <= 8, "the orientation is one of eight");
    io::JpegFeed feed(jpeg);
    std::array<std::uint8_t, 128> block{};
    for (std::size_t fed = 0, count = 1; count > 0; fed += count) {
      count = feed.read(block.data(), block.size());
      demand(fed <= 2 * file.size() + 32, "the feed ends");
    }
  });
}

inline bool array_reads(io::ByteView file) {
  return accepted([&] {
    const io::NpyArray array(io::Bytes(file.begin(), file.end()));
    const io::NpyHeader again = io::parse_npy_header(io::encode_npy_header(array.header()));
    demand(again.shape == array.header().shape && again.type_name() == array.header().type_name(),
           "a header survives being written");
    const io::NpyImages images(array.header(), {.limits = limits});
    std::vector<float> values(iwmf::detail::element_count(images.shape()));
    demand(images.count() * values.size() == array.header().count(), "the images are the whole array");
    for (std::size_t i = 0; i < images.count(); ++i) {
      images.get(array, i, values.data());
      check_values(values);
    }
  });
}

/// Gives each chunk its right checksum, so that a change reaches the code behind the check.
inline io::Bytes with_png_checksums(io::ByteView png) {
  io::Bytes file(png.begin(), png.end());
  for (std::size_t offset = 8; offset + 12 <= file.size();) {
    const std::size_t length = io::big_endian(file, offset, 4);
    if (length > file.size() - offset - 12) break;
    const std::uint32_t checksum = io::png_checksum(io::slice(file, offset + 4, length + 4));
    offset += length + 12;
    for (std::size_t i = 0; i < 4; ++i) file[offset - 1 - i] = static_cast<std::uint8_t>(checksum >> 8 * i);
  }
  return file;
}

}  // namespace file_properties
