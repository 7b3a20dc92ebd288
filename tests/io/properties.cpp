// Seeded changes to sound files. tests/extended.sh gives the same properties to libFuzzer.

#include "fuzz/file_properties.hpp"
#include "io/checks.hpp"

namespace samples {

template <class Accepts>
static void check_mutations(const std::string& sound, const Accepts& accepts) {
  constexpr int trials = 1500;
  REQUIRE(accepts(file_properties::io::as_bytes(sound)));
  std::mt19937 random(1);
  int accepted = 0;
  for (int trial = 0; trial < trials; ++trial) {
    std::vector<std::uint8_t> file(sound.begin(), sound.end());
    for (auto changes = 1 + random() % 3; changes > 0; --changes) {
      const auto place = file.begin() + static_cast<std::ptrdiff_t>(random() % file.size());
      const std::array<std::uint64_t, 5> values{0, 0xFF, '9', *place + 1U, random()};
      const auto value = static_cast<std::uint8_t>(values[random() % values.size()]);
      if (const auto edit = random() % 8; edit == 0) {
        file.erase(place);
      } else if (edit == 1) {
        file.insert(place, value);
      } else {
        *place = value;
      }
    }
    file.shrink_to_fit();  // so that a sanitizer sees a read past the end
    accepted += accepts(file) ? 1 : 0;
  }
  // Both outcomes must occur, or the trials show little.
  CHECK(accepted > 0);
  CHECK(accepted < trials);
}

TEST_CASE("a changed file is refused in one line, or gives a sound image") {
  namespace properties = file_properties;
  const Pixels pixels = noise(3, 4, 3);
  check_mutations(bmp(pixels), properties::image_decodes);
  check_mutations(bmp(1, 2, 4, little(0x10, 4), little(0x010203, 8)), properties::image_decodes);
  check_mutations(pnm(noise(3, 4, 1, 1000)), properties::image_decodes);
  check_mutations(pnm(pixels, true), properties::image_decodes);
  check_mutations(npy("<f2", "2, 3", std::string(12, '\x30')), properties::array_reads);
  check_mutations(with_segment(written(pixels, ".jpg"), 0xE1, std::string("Exif\0\0", 6) + exif(6)),
                  properties::jpeg_parses);
  check_mutations(with_chunk(written(pixels, ".png"), "eXIf", exif(6, true)), [](properties::io::ByteView file) {
    return properties::accepted(
        [&] { properties::io::parse_png(properties::with_png_checksums(file), {properties::limits}); });
  });
}

}  // namespace samples
