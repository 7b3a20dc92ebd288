// The types whose libraries CMake may not have found.

#include "codec.hpp"

#ifdef PURIFY_WITH_TIFF
#include "tiff.hpp"
#endif
#ifdef PURIFY_WITH_GIF
#include "gif.hpp"
#endif
#ifdef PURIFY_WITH_HEIF
#include "heic.hpp"
#endif
#ifdef PURIFY_WITH_AVIF
#include "avif.hpp"
#endif

namespace purify {

Picture read_optional(io::Format format, [[maybe_unused]] io::ByteView file, [[maybe_unused]] const Admission& admit) {
#ifdef PURIFY_WITH_TIFF
  if (format == io::Format::tiff) return TiffReader(file).read(admit);
#endif
#ifdef PURIFY_WITH_GIF
  if (format == io::Format::gif) return GifReader(file).read(admit);
#endif
#ifdef PURIFY_WITH_HEIF
  if (format == io::Format::heic) return read_heic(file, admit);
#endif
#ifdef PURIFY_WITH_AVIF
  if (format == io::Format::avif) return read_avif(file, admit);
#endif
  constexpr std::array libraries{"libtiff", "giflib", "libheif", "libavif"};  // in the order of io::Format
  fail("this purify was built without ",
       libraries.at(static_cast<std::size_t>(format) - static_cast<std::size_t>(io::Format::tiff)), ", which reads ",
       io::format_name(format), "; install that and build again, or ", io::how_to_convert);
}

}  // namespace purify
