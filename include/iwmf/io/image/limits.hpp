#pragma once

#include <cstdint>
#include <iwmf/core/image.hpp>
#include <iwmf/io/files/whole_file.hpp>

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

}  // namespace io
}  // namespace iwmf
