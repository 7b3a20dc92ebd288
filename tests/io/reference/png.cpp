#include "io/checks.hpp"
#include "io/reference/libpng.hpp"

namespace samples {

TEST_CASE("PNG of every colour type and depth reads as in libpng") {
  struct Type {
    int colour_type;
    std::size_t channels;
    std::vector<int> depths;
  };
  const std::vector<Type> types{{PNG_COLOR_TYPE_GRAY, 1, {1, 2, 4, 8, 16}},
                                {PNG_COLOR_TYPE_PALETTE, 1, {1, 2, 4, 8}},
                                {PNG_COLOR_TYPE_GRAY_ALPHA, 2, {8, 16}},
                                {PNG_COLOR_TYPE_RGB, 3, {8, 16}},
                                {PNG_COLOR_TYPE_RGB_ALPHA, 4, {8, 16}}};
  const bool interlaced = GENERATE(false, true);
  const bool transparency = GENERATE(false, true);
  const std::size_t side = GENERATE(1U, 13U);
  for (const Type& type : types) {
    for (const int depth : type.depths) {
      CAPTURE(type.colour_type, depth, interlaced, transparency, side);
      const Pixels pixels = noise(side, 2 * side - 1, type.channels, (1U << depth) - 1);
      const std::string file =
          libpng_write(pixels, {type.colour_type, depth, interlaced, transparency && type.channels % 2 == 1});
      CHECK(matches(decode(file), libpng_read(file)));
    }
  }
}

TEST_CASE("16 bits are not cut to 8, and no gamma is applied") {
  const Pixels pixels = noise(5, 7, 3, 65535);
  CHECK(matches(decode(with_chunk(libpng_write(pixels), "gAMA", big(100'000, 4))), pixels));
}

TEST_CASE("libpng reads back what write_image writes") {
  const Pixels pixels = noise(6, 5, GENERATE(1U, 2U, 3U, 4U));
  CHECK(libpng_read(written(pixels, ".png")) == pixels);
}

TEST_CASE("a PNG file that inflates far beyond its size is refused") {
  const std::string blank = libpng_write({600, 600, 3, 255, std::vector<unsigned>(1'080'000)});
  CHECK_THROWS_WITH(decode(empty_png(2, 2).substr(0, 33) + blank.substr(33)), mentions("damaged"));
}

}  // namespace samples
