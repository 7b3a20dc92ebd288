#pragma once
// The EXIF orientation: reading it, and turning stored samples into an upright image.

#include <iwmf/core/image.hpp>
#include <iwmf/io/files/byte_view.hpp>
#include <optional>

namespace iwmf::io {

inline constexpr std::string_view exif_prefix{"Exif\0\0", 6};

/// The value of a tag in the first directory of an EXIF block or a TIFF file, if it is one number.
inline std::optional<std::uint32_t> exif_tag(ByteView exif, std::uint32_t tag) {
  while (has_at(exif, 0, exif_prefix)) exif = exif.subspan(exif_prefix.size());
  if (exif.size() < 8 || !(has_at(exif, 0, "II") || has_at(exif, 0, "MM"))) return std::nullopt;
  const auto number = has_at(exif, 0, "II") ? little_endian : big_endian;
  constexpr std::uint32_t byte_type = 1, long_type = 4, signed_long_type = 9, big_tiff = 43;
  constexpr std::uint64_t entry_size = 12;

  const std::uint64_t directory = number(exif, 4, 4);
  if (number(exif, 2, 2) == big_tiff || directory + 2 > exif.size()) return std::nullopt;
  const std::uint64_t end =
      std::min<std::uint64_t>(exif.size(), directory + 2 + number(exif, directory, 2) * entry_size);
  for (std::uint64_t entry = directory + 2; entry + entry_size <= end; entry += entry_size) {
    if (number(exif, entry, 2) != tag) continue;
    const std::uint32_t type = number(exif, entry + 2, 2);
    return number(exif, entry + 8, type == long_type || type == signed_long_type ? 4 : type == byte_type ? 1 : 2);
  }
  return std::nullopt;
}

/// 1 to 8: what the EXIF block says, or else the XMP packet. Without a sound value in either, the image is upright.
inline unsigned exif_orientation(ByteView exif, ByteView xmp = {}) {
  constexpr std::uint32_t orientation_tag = 0x0112;
  if (const auto value = exif_tag(exif, orientation_tag)) return *value >= 1 && *value <= 8 ? *value : 1;
  // An attribute, tiff:Orientation="6", or an element, <tiff:Orientation>6</tiff:Orientation>.
  constexpr std::string_view name = "tiff:Orientation";
  const std::string_view text = as_text(xmp);
  const std::size_t found = text.find(name);
  if (found == std::string_view::npos) return 1;
  const std::size_t digit = text.find_first_not_of("=\"'> \t\r\n", found + name.size());
  return digit < text.size() && text[digit] >= '1' && text[digit] <= '8' ? xmp[digit] - unsigned{'0'} : 1;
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
