#pragma once

#include <cstdint>
#include <functional>
#include <iwmf/core/image.hpp>
#include <iwmf/io/files/whole_file.hpp>
#include <iwmf/io/image/format.hpp>

namespace iwmf {

/// A larger image is refused before it is decoded. A server should lower both.
struct ImageLimits {
  std::uint64_t max_pixels = 120'000'000;
  std::uint64_t max_file_bytes = std::uint64_t{1} << 30U;
};

namespace io {

class TooManyPixels : public OverLimit {
 public:
  using OverLimit::OverLimit;
};

inline void check_size(Size size, const ImageLimits& limits) {
  if (size.height == 0 || size.width == 0)
    detail::fail("the image is empty: ", size.width, " x ", size.height, " pixels");
  if (size.height > limits.max_pixels / size.width) {
    throw TooManyPixels(detail::join("the image is ", size.width, " x ", size.height,
                                     " pixels, more than the limit of ", limits.max_pixels, " pixels"));
  }
}

/// A reader calls this with the stored size, as soon as it has the header and before it takes memory for the pixels.
struct Admission {
  ImageLimits limits{};
  std::function<void(Size)> admitted = [](Size) {};

  void operator()(Size size) const {
    check_size(size, limits);
    admitted(size);
  }
};

/// Refuses to drop alpha or rows without a word.
inline void check_fits(Format format, const Shape& shape) {
  const auto [height, width, channels] = shape;
  if (channels > 4) detail::fail("an image file holds 1 to 4 channels, but the image is ", detail::shape_text(shape));
  if (channels % 2 == 0 && (format == Format::jpeg || format == Format::pnm)) {
    detail::fail(format == Format::jpeg ? "JPEG" : "PPM or PGM",
                 " cannot hold the image's alpha channel; write a PNG file");
  }
  const std::size_t longest = format == Format::jpeg ? 65'500 : format == Format::webp ? 16'383 : std::size_t{1} << 24U;
  if (std::max(height, width) > longest) {
    detail::fail("this type of file holds up to ", longest, " pixels a side, but the image is ", width, " x ", height);
  }
}

}  // namespace io
}  // namespace iwmf
