// The types whose libraries CMake may not have found.

#include "reader.hpp"

#ifdef PURIFY_WITH_TIFF
#include "tiff_reader.hpp"
#endif
#ifdef PURIFY_WITH_GIF
#include "gif_reader.hpp"
#endif
#ifdef PURIFY_WITH_HEIF
#include "heic_reader.hpp"
#endif
#ifdef PURIFY_WITH_AVIF
#include "avif_reader.hpp"
#endif

namespace purify {

std::unique_ptr<Reader> open_optional_reader(io::Format format, [[maybe_unused]] io::ByteView file,
                                             [[maybe_unused]] const iwmf::ImageLimits& limits) {
#ifdef PURIFY_WITH_TIFF
  if (format == io::Format::tiff) return std::make_unique<TiffReader>(file, limits);
#endif
#ifdef PURIFY_WITH_GIF
  if (format == io::Format::gif) return std::make_unique<GifReader>(file, limits);
#endif
#ifdef PURIFY_WITH_HEIF
  if (format == io::Format::heic) return std::make_unique<HeicReader>(file, limits);
#endif
#ifdef PURIFY_WITH_AVIF
  if (format == io::Format::avif) return std::make_unique<AvifReader>(file, limits);
#endif
  const std::map<io::Format, std::string_view> libraries{{io::Format::tiff, "libtiff"},
                                                         {io::Format::gif, "giflib"},
                                                         {io::Format::heic, "libheif"},
                                                         {io::Format::avif, "libavif"}};
  fail("this purify was built without ", libraries.at(format), ", which reads ", io::format_name(format),
       "; install that and build again, or ", io::how_to_convert);
}

}  // namespace purify
