// Every reader of image files, in the headers and in the command.

#include "fuzz/file_properties.hpp"
#include "purify/codecs/optional_readers.cpp"
#include "purify/codecs/picture.cpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace file_properties;
  const io::ByteView bytes(data, size);
  const io::Bytes file = io::has_at(bytes, 1, "PNG") ? with_png_checksums(bytes) : io::Bytes(data, data + size);
  image_decodes(file);
  if (io::has_at(file, 0, "\xFF\xD8")) jpeg_parses(file);
  accepted([&] { purify::decode_picture(file, {limits}); });
  const unsigned orientation = io::exif_orientation(bytes);
  demand(orientation >= 1 && orientation <= 8, "the orientation is one of eight");
  return 0;
}
