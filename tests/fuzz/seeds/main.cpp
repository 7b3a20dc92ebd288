// fuzz_seeds FOLDER writes a small sound file of each kind, for the fuzzers to start from.

#include "io/reference/libjpeg.hpp"
#include "io/reference/libpng.hpp"
#include "io/reference/libwebp.hpp"

namespace samples {

static std::vector<std::string> images() {
  const Pixels rgb = noise(9, 10, 3);
  const std::string profile = icc_profile("RGB ");
  const std::string masks = little(0xF800, 4) + little(0x07E0, 4) + little(0x001F, 4);
  return {with_chunk(libpng_write(rgb, {.profile = profile}), "eXIf", exif(6)),
          libpng_write(noise(5, 4, 2, 65535)),
          libpng_write(noise(9, 9, 1, 3), {PNG_COLOR_TYPE_PALETTE, 2, true, true}),
          libpng_write(noise(3, 3, 1, 1), {PNG_COLOR_TYPE_GRAY, 1, false, true}),
          with_segment(libjpeg_write(rgb, {.profile = profile}), 0xE1, std::string("Exif\0\0", 6) + exif(5, true)),
          libjpeg_write(rgb, {.progressive = true}),
          libjpeg_write(ramps(17, 9, 1), {JCS_GRAYSCALE, 1, 1, false, 1}),
          libjpeg_write(ramps(8, 8, 4), {JCS_YCCK}),
          bmp(rgb),
          bmp(1, 2, 4, little(0x10, 4), little(0x010203, 8)),
          bmp(-1, 2, 16, little(0xF800, 4), masks, 3),
          pnm(noise(3, 4, 1, 1000)),
          pnm(noise(2, 2, 3), true),
          libwebp_write(noise(3, 4, 4), {{"EXIF", exif(6)}, {"ICCP", profile}}),
          exif(8)};
}

static std::vector<std::string> arrays() {
  return {npy("<f2", "2, 3", std::string(12, '\x30')), npy("|u1", "1, 3, 5, 5", std::string(75, 'a')),
          npy(">f8", "5, 1, 3", std::string(120, '\0'), true)};
}

static void save_all(const fs::path& folder, const std::vector<std::string>& files) {
  fs::create_directories(folder);
  for (std::size_t i = 0; i < files.size(); ++i)
    std::ofstream(folder / std::to_string(i), std::ios::binary) << files[i];
}

}  // namespace samples

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const std::filesystem::path folder = argv[1];
  samples::save_all(folder / "image", samples::images());
  samples::save_all(folder / "npy", samples::arrays());
}
