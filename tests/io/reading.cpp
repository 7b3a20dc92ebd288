#include "io/checks.hpp"

namespace samples {

TEST_CASE("PPM and PGM of any maximum, binary or plain") {
  const Pixels pixels = noise(5, 7, GENERATE(1U, 3U), GENERATE(1U, 100U, 255U, 1023U, 65535U));
  CHECK(matches(decode(pnm(pixels)), pixels));
  CHECK(matches(decode(pnm(pixels, true)), pixels));
}

TEST_CASE("a PGM header from Windows, and pixels that look like spaces") {
  const Pixels pixels{1, 2, 1, 255, {'\n', ' '}};
  CHECK(matches(decode("P5\r\n2 1\r\n255\r\n\n "), pixels));
  CHECK(matches(decode("P5 2 1 255\n\n "), pixels));
}

TEST_CASE("BMP of the common kinds") {
  SECTION("24 bits, with padded rows") {
    const Pixels pixels = noise(3, GENERATE(1U, 2U, 3U, 4U), 3);
    CHECK(matches(decode(bmp(pixels)), pixels));
  }
  SECTION("top-down") {
    CHECK(
        matches(decode(bmp(-2, 1, 24, little(0x010203, 4) + little(0x040506, 4))), {2, 1, 3, 255, {1, 2, 3, 4, 5, 6}}));
  }
  SECTION("a short palette, in colour or grey") {
    const std::string colours = little(0x010203, 4) + little(0x040506, 4);
    CHECK(matches(decode(bmp(1, 2, 4, little(0x10, 4), colours)), {1, 2, 3, 255, {4, 5, 6, 1, 2, 3}}));
    const std::string greys = little(0x111111, 4) + little(0xEEEEEE, 4);
    CHECK(matches(decode(bmp(1, 2, 1, little(0x80, 4), greys)), {1, 2, 1, 255, {0xEE, 0x11}}));
  }
  SECTION("5-6-5 masks") {
    const std::string masks = little(0xF800, 4) + little(0x07E0, 4) + little(0x001F, 4);
    CHECK(matches(decode(bmp(1, 2, 16, little(0xF800, 2) + little(0x07FF, 2), masks, 3)),
                  {1, 2, 3, 1, {1, 0, 0, 0, 1, 1}}));
  }
  SECTION("alpha, in a version 5 header") {
    std::string masks = little(0xFF0000, 4) + little(0xFF00, 4) + little(0xFF, 4) + little(0xFF000000, 4);
    masks.resize(124 - 40);
    CHECK(matches(decode(bmp(1, 1, 32, little(0x04010203, 4), masks, 3, 124)), {1, 1, 4, 255, {1, 2, 3, 4}}));
  }
}

TEST_CASE("the EXIF orientation is applied") {
  // The upright forms of 1 2 3 over 4 5 6, from the EXIF standard's table of where row 0 and column 0 lie.
  const std::vector<std::vector<unsigned>> upright{{1, 2, 3, 4, 5, 6}, {3, 2, 1, 6, 5, 4}, {6, 5, 4, 3, 2, 1},
                                                   {4, 5, 6, 1, 2, 3}, {1, 4, 2, 5, 3, 6}, {4, 1, 5, 2, 6, 3},
                                                   {6, 3, 5, 2, 4, 1}, {3, 6, 2, 5, 1, 4}};
  const std::string png = written({2, 3, 1, 255, upright[0]}, ".png");
  const std::string jpeg = written(ramps(9, 14, 3), ".jpg");
  const std::string decoded_jpeg = [&] {
    const std::vector<std::uint8_t> bytes = iwmf::to_bytes(decode(jpeg));
    return written({9, 14, 3, 255, {bytes.begin(), bytes.end()}}, ".png");
  }();
  const bool big_endian = GENERATE(false, true);
  for (unsigned orientation = 1; orientation <= 8; ++orientation) {
    CAPTURE(orientation, big_endian);
    const std::string block = exif(orientation, big_endian);
    const std::size_t height = orientation < 5 ? 2 : 3;
    CHECK(matches(decode(with_chunk(png, "eXIf", block)), {height, 6 / height, 1, 255, upright[orientation - 1]}));
    CHECK(same(decode(with_segment(jpeg, 0xE1, std::string("Exif\0\0", 6) + block)),
               decode(with_chunk(decoded_jpeg, "eXIf", block))));
  }
  CHECK(same(decode(with_chunk(png, "eXIf", exif(9))), decode(png)));
  CHECK(same(decode(with_chunk(png, "eXIf", exif(6).substr(0, 25))), decode(png)));
}

TEST_CASE("the content decides the type, whatever the name") {
  const TempFolder folder;
  const Pixels pixels = noise(4, 4, 3);
  for (const char* name : {"really a bitmap.JPG", "no extension", "it's \"这\" صورة.png"}) {
    CHECK(matches(iwmf::read_image(folder.save(name, bmp(pixels))), pixels));
  }
}

}  // namespace samples
