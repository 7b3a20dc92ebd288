#pragma once
// The EXIF orientation: reading it, and turning stored samples into an upright image.

#include <iwmf/core/image.hpp>
#include <iwmf/io/files/byte_view.hpp>

namespace iwmf::io {

inline constexpr std::string_view exif_prefix{"Exif\0\0", 6};

/// 1 to 8. Like photo viewers, it takes a block without a sound orientation to mean upright.
inline unsigned exif_orientation(ByteView exif) {
  if (has_at(exif, 0, exif_prefix)) exif = exif.subspan(exif_prefix.size());
  if (exif.size() < 8 || !(has_at(exif, 0, "II") || has_at(exif, 0, "MM"))) return 1;
  const auto number = has_at(exif, 0, "II") ? little_endian : big_endian;
  constexpr std::uint32_t orientation_tag = 0x0112;
  constexpr std::uint32_t long_type = 4;
  constexpr std::uint64_t entry_size = 12;

  const std::uint64_t directory = number(exif, 4, 4);
  if (directory + 2 > exif.size()) return 1;
  const std::uint64_t end =
      std::min<std::uint64_t>(exif.size(), directory + 2 + number(exif, directory, 2) * entry_size);
  for (std::uint64_t entry = directory + 2; entry + entry_size <= end; entry += entry_size) {
    if (number(exif, entry, 2) != orientation_tag) continue;
    const std::uint32_t value = number(exif, entry + 8, number(exif, entry + 2, 2) == long_type ? 4 : 2);
    return value >= 1 && value <= 8 ? value : 1;
  }
  return 1;
}

/// Scales samples of 0 to `maximum` into [0, 1], turning them on the way so that no second image is needed.
template <class Sample>
Image<float> upright_image(const Sample* samples, const Shape& stored, unsigned maximum, unsigned orientation = 1) {
  const auto [height, width, channels] = stored;
  const bool transposed = orientation >= 5;
  const bool flip_rows = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const bool flip_columns = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  auto image = Image<float>::from_shape({transposed ? width : height, transposed ? height : width, channels});
  const auto scale = static_cast<float>(maximum);
  float* value = image.data();
  for (std::size_t y = 0, rows = image.shape(0), columns = image.shape(1); y < rows; ++y) {
    for (std::size_t x = 0; x < columns; ++x) {
      std::size_t row = transposed ? x : y;
      std::size_t column = transposed ? y : x;
      if (flip_rows) row = height - 1 - row;
      if (flip_columns) column = width - 1 - column;
      const Sample* pixel = samples + (row * width + column) * channels;
      for (std::size_t c = 0; c < channels; ++c) *value++ = static_cast<float>(pixel[c]) / scale;
    }
  }
  return image;
}

}  // namespace iwmf::io
