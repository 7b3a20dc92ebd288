#include "io/checks.hpp"
#include "io/reference/libjpeg.hpp"

namespace samples {

TEST_CASE("every common kind of JPEG reads as in libjpeg") {
  const std::vector<std::pair<std::size_t, JpegKind>> kinds{
      {3, {JCS_YCbCr, 2, 2}}, {3, {JCS_YCbCr, 2, 1}}, {3, {JCS_YCbCr, 1, 2}},     {3, {JCS_YCbCr, 4, 1}},
      {3, {JCS_YCbCr, 1, 1}}, {3, {JCS_RGB, 1, 1}},   {1, {JCS_GRAYSCALE, 1, 1}}, {1, {JCS_GRAYSCALE, 2, 2}},
      {4, {JCS_CMYK, 1, 1}},  {4, {JCS_YCCK, 2, 2}}};
  const bool progressive = GENERATE(false, true);
  const unsigned restart_interval = GENERATE(0U, 1U, 2U);
  const std::size_t height = GENERATE(1U, 37U);
  for (auto [channels, kind] : kinds) {
    kind.progressive = progressive;
    kind.restart_interval = restart_interval;
    CAPTURE(static_cast<int>(kind.stored), kind.across, kind.down, progressive, restart_interval, height);
    const std::string file = libjpeg_write(ramps(height, height == 1 ? 1 : 50, channels), kind);
    const Gap distance = gap(decode(file), libjpeg_read(file));
    CHECK(distance.largest < 3.5);  // the standard leaves rounding and chroma upsampling to the decoder
    CHECK(distance.mean < 0.7);
  }
}

TEST_CASE("what cameras and phones add to a JPEG file changes nothing") {
  const std::string file = libjpeg_write(noise(33, 41, 3), {.progressive = GENERATE(false, true)});
  const iwmf::Image<float> clean = decode(file);
  const std::string preview = libjpeg_write(ramps(8, 8, 3));
  const auto before_end = [&](const std::string& bytes) { return std::string(file).insert(file.size() - 2, bytes); };
  CHECK(same(decode(before_end(std::string(300, '\0'))), clean));
  CHECK(same(decode(before_end("stray bytes")), clean));
  CHECK(same(decode(before_end("\xFF\xFF\xFF")), clean));
  CHECK(same(decode(file + preview + "ftypmp42 a motion photo"), clean));
  CHECK(same(decode(with_segment(file, 0xE1, std::string("Exif\0\0", 6) + exif(1) + preview)), clean));
  CHECK(same(decode(with_segment(file, 0xFE, "a comment")), clean));
}

TEST_CASE("a JPEG file with a hole is refused, though it ends well") {
  const std::string file = libjpeg_write(noise(64, 64, 3), {.restart_interval = GENERATE(0U, 2U)});
  CHECK_THROWS_WITH(decode(file.substr(0, file.size() / 2) + "\xFF\xD9"), mentions("damaged"));
}

TEST_CASE("libjpeg reads back what write_image writes") {
  const Pixels pixels = ramps(24, 31, 3);
  CHECK(gap(image_of(libjpeg_read(written(pixels, ".JPG"))), pixels).mean < 1);
}

}  // namespace samples
