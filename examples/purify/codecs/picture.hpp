#pragma once
// An image with what its file said about it, in and out of every type of file that the command knows.

#include <iwmf/io/image/limits.hpp>
#include <map>

#include "../options.hpp"

namespace purify {

/// What a file says about the meaning of its colours. It is carried to the output, never applied.
struct ColourProfile {
  io::Bytes icc{};
  std::map<std::string, io::Bytes> png_chunks{};  ///< PNG's other ways to say it, by their type.

  /// Empty unless the profile is for such pixels. One for CMYK does not describe the RGB that they have become.
  [[nodiscard]] io::ByteView icc_for(std::size_t channels) const {
    return io::has_at(icc, 16, channels <= 2 ? "GRAY" : "RGB ") ? io::ByteView(icc) : io::ByteView();
  }
};

struct Picture {
  iwmf::Image<float> image;
  bool sixteen_bits = false;  ///< The file had more than 8.
  ColourProfile profile{};
  /// The EXIF turn that made the image upright. It is undone for writing, and the file gets the tag, so that masks and
  /// boxes that count the stored pixels still fit.
  unsigned orientation = 1;
};

using io::Admission;

Picture decode_picture(io::ByteView file, const Admission& admit);

/// `format` is one that io::is_writable.
io::Bytes encode_picture(Picture picture, io::Format format, std::optional<int> quality);

}  // namespace purify
