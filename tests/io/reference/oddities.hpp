#pragma once
// Files as real programs write them, each beside a clean file with the same pixels. The headers and the command
// decode them with different libraries, and both are held to these lists.

#include <zlib.h>

#include <iomanip>

#include "io/reference/libjpeg.hpp"
#include "io/reference/libpng.hpp"

namespace samples {

struct Oddity {
  std::string name, file, clean;
};

struct Refusal {
  std::string cause, file;
};

inline std::string deflated(const std::string& text) {
  uLongf size = compressBound(text.size());
  std::string packed(size, '\0');
  compress(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(text.data()), text.size());
  return packed.substr(0, size);
}

inline std::string without_end(const std::string& file, std::size_t count) {
  return file.substr(0, file.size() - count);
}

inline std::string xmp(const std::string& properties) {
  return "<x:xmpmeta><rdf:RDF><rdf:Description " + properties + "</rdf:Description></rdf:RDF></x:xmpmeta>";
}

/// The text in which ImageMagick keeps a block.
inline std::string raw_profile(const std::string& block) {
  std::ostringstream text;
  text << "\nexif\n" << std::setw(8) << block.size() << std::hex << std::setfill('0');
  for (std::size_t i = 0; i < block.size(); ++i) text << (i % 9 == 0 ? "\n" : "") << std::setw(2) << (block[i] & 0xFF);
  return text.str() + '\n';
}

inline std::string png_of_indices(const std::string& palette, const std::string& row) {
  const std::string header = big(row.size(), 4) + big(1, 4) + big(0x0803000000, 5);
  return "\x89PNG\r\n\x1A\n" + png_chunk("IHDR", header) + png_chunk("PLTE", palette) +
         png_chunk("IDAT", deflated('\0' + row)) + png_chunk("IEND", "");
}

inline std::vector<Oddity> odd_pngs() {
  const std::string png = libpng_write(noise(5, 7, 3));
  const std::string rgba = libpng_write(noise(5, 7, 4));
  const std::string turned = with_chunk(png, "eXIf", exif(6));
  const auto late = [&](const std::string& chunk) { return std::string(png).insert(png.size() - 12, chunk); };
  const auto broken = [&](const std::string& chunk) {
    return std::string(png).insert(33, without_end(chunk, 4) + "????");
  };
  const std::string zero(1, '\0');
  const std::string hex = raw_profile("Exif" + zero + zero + exif(6));
  const std::string xmp_key = "XML:com.adobe.xmp" + zero;
  const std::string packet = xmp("><tiff:Orientation>6</tiff:Orientation>");
  const std::string bilevel = libpng_write(noise(5, 7, 1, 1), {PNG_COLOR_TYPE_GRAY, 1});
  const std::string data = png.substr(41, png.size() - 57);
  const std::string split =
      png_chunk("IDAT", data.substr(0, 50)) + png_chunk("tEXt", "a") + png_chunk("IDAT", data.substr(50));
  return {{"a chunk inside the pixels", png.substr(0, 33) + split + png_chunk("IEND", ""), png},
          {"eXIf after the pixels", late(png_chunk("eXIf", exif(6))), turned},
          {"EXIF in zTXt", late(png_chunk("zTXt", "Raw profile type exif" + zero + zero + deflated(hex))), turned},
          {"EXIF under its old name", with_chunk(png, "tEXt", "Raw profile type APP1" + zero + hex), turned},
          {"XMP", with_chunk(png, "iTXt", xmp_key + big(0, 4) + packet), turned},
          {"packed XMP", with_chunk(png, "iTXt", xmp_key + big(0x01000000, 4) + deflated(packet)), turned},
          {"EXIF against XMP", with_chunk(late(png_chunk("eXIf", exif(1))), "tEXt", xmp_key + packet), png},
          {"text that does not inflate", with_chunk(png, "zTXt", "Raw profile type exif" + zero + zero + "junk"), png},
          {"wrong checksum on eXIf", broken(png_chunk("eXIf", exif(6))), png},
          {"wrong checksum on IEND", without_end(png, 4) + "????", png},
          {"no IEND", without_end(png, 12), png},
          {"bytes after IEND", png + "more", png},
          {"profile that does not inflate", with_chunk(png, "iCCP", "a" + zero + zero + "junk"), png},
          {"tRNS beside alpha", with_chunk(rgba, "tRNS", big(0, 6)), rgba},
          {"tRNS of the wrong size", with_chunk(png, "tRNS", big(0, 2)), png},
          {"tRNS after the pixels", late(png_chunk("tRNS", big(0, 6))), png},
          {"tRNS with bits to spare", with_chunk(bilevel, "tRNS", big(255, 2)), with_chunk(bilevel, "tRNS", big(1, 2))},
          {"a spare palette", with_chunk(png, "PLTE", "four"), png},
          {"an animation of one frame", with_chunk(png, "acTL", big(1, 4) + big(0, 4)), png},
          {"indices past the palette", png_of_indices("abc", zero + "\x01\xFF"),
           libpng_write({1, 3, 3, 255, {'a', 'b', 'c', 0, 0, 0, 0, 0, 0}})}};
}

/// `edit(offset)` for each marker of this kind.
template <class Edit>
void for_each_marker(const std::string& jpeg, unsigned code, const Edit& edit) {
  for (std::size_t at = 0; (at = jpeg.find(big(0xFF00 + code, 2), at + 1)) != std::string::npos;) edit(at);
}

inline std::string with_component_ids(std::string jpeg, const std::string& ids) {
  for (std::size_t i = 0; i < 3; ++i) jpeg[jpeg.find("\xFF\xC0") + 10 + 3 * i] = ids[i];
  for (std::size_t i = 0; i < 3; ++i) jpeg[jpeg.find("\xFF\xDA") + 5 + 2 * i] = ids[i];
  return jpeg;
}

inline std::vector<Oddity> odd_jpegs() {
  const Pixels pixels = noise(33, 41, 3);
  const std::string jpeg = libjpeg_write(pixels);
  const std::string progressive = libjpeg_write(pixels, {.progressive = true});
  const std::string restarts = libjpeg_write(pixels, {.restart_interval = 2});
  const std::string turned = with_segment(jpeg, 0xE1, std::string("Exif\0\0", 6) + exif(6));
  const std::string xmp_block = std::string("http://ns.adobe.com/xap/1.0/") + '\0' + xmp("tiff:Orientation = '6'>");
  const std::string video = big(24, 4) + "ftypmp42" + big(0xFFD3FFC5FFDA0001, 8);
  const std::size_t tables = jpeg.find("\xFF\xC4");
  const std::size_t scan = jpeg.find("\xFF\xDA");
  std::string misnumbered = restarts;
  for_each_marker(restarts, 0xD1, [&](std::size_t at) { misnumbered[at + 1] = '\xD0'; });
  return {{"XMP", with_segment(jpeg, 0xE1, xmp_block), turned},
          {"EXIF against XMP",
           with_segment(with_segment(jpeg, 0xE1, std::string("Exif\0\0", 6) + exif(1)), 0xE1, xmp_block), jpeg},
          {"no Huffman tables", std::string(jpeg).erase(tables, scan - tables), jpeg},
          {"no end marker", without_end(jpeg, 2), jpeg},
          {"progressive, with no end marker", without_end(progressive, 2), progressive},
          {"a video for an end marker", without_end(restarts, 2) + video, jpeg},
          {"progressive, with a video for an end marker", without_end(progressive, 2) + video, progressive},
          {"fill and stray bytes between segments", std::string(jpeg).insert(scan, "stray\xFF\xFF"), jpeg},
          {"markers with no data", std::string(jpeg).insert(scan, "\xFF\x01\xFF\xD3" + big(0xFFFE0000, 4)), jpeg},
          {"fill before a restart", std::string(restarts).insert(restarts.find("\xFF\xD1"), "\xFF\xFF"), jpeg},
          {"misnumbered restarts", misnumbered, jpeg},
          {"a restart after the last unit", without_end(restarts, 2) + "\xFF\xD4\xFF\xD9", jpeg},
          {"one id for all components", with_component_ids(jpeg, "\x01\x01\x01"), jpeg},
          {"ids from zero", with_component_ids(jpeg, big(0x000102, 3)), jpeg},
          {"JFIF against the ids R, G and B", with_component_ids(jpeg, "RGB"), jpeg},
          {"junk in a sequential scan's band", std::string(jpeg).replace(scan + 11, 3, big(0x010011, 3)), jpeg}};
}

inline std::vector<Oddity> oddities() {
  std::vector<Oddity> all = odd_pngs();
  for (Oddity& oddity : odd_jpegs()) all.push_back(std::move(oddity));
  const Pixels two{1, 2, 3, 255, {1, 2, 3, 0, 0, 0}};
  all.push_back({"BMP's fourth byte", bmp(1, 2, 32, little(0x80010203, 8)), bmp(two)});
  all.push_back({"BMP's index past the palette", bmp(1, 2, 8, little(0xFF00, 4), little(0x010203, 4)), bmp(two)});
  all.push_back({"BMP without its last padding", without_end(bmp(two), 2), bmp(two)});
  return all;
}

inline std::vector<Refusal> refusals() {
  const Pixels pixels = noise(33, 41, 3);
  const std::string png = libpng_write(pixels);
  const std::string jpeg = libjpeg_write(pixels);
  const std::string progressive = libjpeg_write(pixels, {.progressive = true});
  const std::string restarts = libjpeg_write(pixels, {.restart_interval = 2});
  const std::size_t frame = jpeg.find("\xFF\xC0");
  const std::size_t restart = restarts.find("\xFF\xD1");
  return {{"CgBI", std::string(png).insert(8, png_chunk("CgBI", big(0x50002006, 4)))},
          {"animated PNG", with_chunk(png, "acTL", big(2, 4) + big(0, 4))},
          {"cut off", without_end(png, 40)},
          {"damaged", std::string(png).replace(png.size() - 16, 4, "????")},
          {"20000 x 10000 pixels, more than the limit", empty_png(10'000, 20'000)},
          {"height comes after the picture", load(IWMF_TEST_DATA "/pictures/height-in-dnl-segment.jpg")},
          {"hierarchical JPEG", std::string(jpeg).replace(frame + 1, 1, "\xC5")},
          {"12-bit JPEG", std::string(jpeg).replace(frame + 4, 1, "\x0C")},
          {"fractional sampling", std::string(jpeg).replace(frame + 14, 1, big(0x31, 1))},
          {"cut off", without_end(jpeg, 5)},
          {"cut off", progressive.substr(0, progressive.rfind("\xFF\xC4"))},
          {"data is missing", without_end(jpeg, 200) + "\xFF\xD9"},
          {"data is missing", std::string(restarts).erase(restart, restarts.find("\xFF\xD2") - restart)}};
}

}  // namespace samples
