// What becomes of each kind of image.

#include <zlib.h>

#include "purify/workspace.hpp"

namespace samples {

TEST_CASE("the defaults bring a noisy face closer to the clean one") {
  const Workspace here;
  const Pixels clean = libpng_read(load(IWMF_SAMPLE_FACE));
  Pixels noisy = noise(clean.height, clean.width, clean.channels, 1);
  for (std::size_t i = 0; i < noisy.values.size(); ++i) {
    noisy.values[i] = std::clamp(clean.values[i] + 40 * noisy.values[i], 20U, 275U) - 20;
  }
  here.save("noisy.png", libpng_write(noisy));
  here.succeed({"noisy.png", "-o", "out.png", "--seed", "1"});
  CHECK(psnr(here.png("out.png"), clean) > psnr(noisy, clean) + 2);
}

TEST_CASE("a PNG file keeps its channels and depth") {
  const Workspace here;
  const Pixels pixels = noise(5, 7, GENERATE(1U, 2U, 3U, 4U), GENERATE(255U, 65535U));
  here.save("a.png", libpng_write(pixels));
  here.succeed(Arguments{"a.png", "-o", "b.png"} + unchanged);
  CHECK((here.png("b.png") == pixels));
}

TEST_CASE("at any size, the colours are purified and alpha is untouched") {
  const Workspace here;
  const std::vector<Pixels> images{noise(1, 1, 4), noise(1, 9, 2), noise(2, 3, 4, 65535), noise(21, 13, 2, 65535),
                                   noise(515, 2, 4)};
  for (std::size_t i = 0; i < images.size(); ++i)
    here.save("in/" + std::to_string(i) + ".png", libpng_write(images[i]));
  here.succeed(Arguments{"in", "-o", "out", "--seed", "1"} + no_masks);
  for (std::size_t i = 0; i < images.size(); ++i) {
    CAPTURE(i);
    const Pixels result = here.png("out/" + std::to_string(i) + ".png");
    REQUIRE(result.channels == images[i].channels);
    CHECK((channel_of(result, result.channels - 1) == channel_of(images[i], result.channels - 1)));
    CHECK((result != images[i]));
  }
}

TEST_CASE("each type of output holds the image") {
  const Workspace here;
  const Pixels pixels = ramps(24, 31, GENERATE(1U, 3U));
  here.save("a.png", libpng_write(pixels));
  for (const std::string name : {"b.BMP", "b.ppm", "b.npy"}) {
    here.succeed(Arguments{"a.png", "-o", name} + unchanged);
    here.succeed(Arguments{name, "-o", "back.png"} + unchanged);
    CHECK((here.png("back.png") == pixels));
  }
  here.succeed(Arguments{"a.png", "-o", "fine.jpg"} + unchanged);
  here.succeed(Arguments{"a.png", "-o", "coarse.jpg", "--quality", "10"} + unchanged);
  CHECK(psnr(libjpeg_read(here.file("fine.jpg")), pixels) > 45);
  CHECK(psnr(libjpeg_read(here.file("coarse.jpg")), pixels) < 40);
}

TEST_CASE("WebP is read upright, and written without loss unless a quality is given") {
  const Workspace here;
  const std::string file = libwebp_write(noise(6, 9, 4), {{"EXIF", exif(6)}});
  const Pixels stored = libwebp_read(file);
  Pixels upright{9, 6, 4};
  for (std::size_t i = 0; i < stored.values.size(); ++i)
    upright.values.push_back(stored.at(5 - i / 4 % 6, i / 24, i % 4));
  here.save("a.webp", file);
  here.succeed(Arguments{"a.webp", "-o", "b.webp"} + unchanged);
  CHECK((libwebp_read(here.file("b.webp")) == upright));

  here.succeed(Arguments{"a.webp", "-o", "lossy.webp", "--quality", "50"} + unchanged);
  here.succeed(Arguments{"lossy.webp", "-o", "back.png"} + unchanged);
  CHECK((here.png("back.png") == libwebp_read(here.file("lossy.webp"))));
  CHECK((here.png("back.png") != upright));
}

TEST_CASE("the colour profile is kept, from type to type") {
  const Workspace here;
  const std::string profile = icc_profile("RGB ", 70'000);  // JPEG holds this in two segments
  here.save("a.jpg", libjpeg_write(ramps(8, 8, 3), {.profile = profile}));
  here.succeed(Arguments{"a.jpg", "-o", "b.png"} + filtered);
  here.succeed(Arguments{"b.png", "-o", "c.webp"} + filtered);
  here.succeed(Arguments{"c.webp", "-o", "d.jpg"} + filtered);
  std::string in_png;
  std::string in_jpeg;
  libpng_read(here.file("b.png"), &in_png);
  libjpeg_read(here.file("d.jpg"), &in_jpeg);
  CHECK((in_png == profile));
  CHECK((in_jpeg == profile));

  here.save("linear.png", with_chunk(libpng_write(noise(4, 4, 3)), "gAMA", big(100'000, 4)));
  here.succeed(Arguments{"linear.png", "-o", "e.png"} + filtered);
  CHECK(here.file("e.png").find(png_chunk("gAMA", big(100'000, 4))) != std::string::npos);
}

TEST_CASE("a CMYK profile does not follow pixels that have become RGB") {
  const Workspace here;
  here.save("a.jpg", libjpeg_write(ramps(8, 8, 4), {JCS_CMYK, 1, 1, false, 0, icc_profile("CMYK")}));
  here.succeed(Arguments{"a.jpg", "-o", "b.png"} + unchanged);
  CHECK(psnr(here.png("b.png"), libjpeg_read(here.file("a.jpg"))) > 45);
  CHECK(here.file("b.png").find("iCCP") == std::string::npos);
}

TEST_CASE("a colour profile past the limit is refused") {
  const Workspace here;
  const std::string zeros(16'000'001, '\0');  // NOLINT(bugprone-string-constructor): meant to be large
  uLongf size = 100'000;
  std::string packed(size, '\0');
  REQUIRE(compress(reinterpret_cast<Bytef*>(packed.data()), &size, webp_data(zeros).bytes, zeros.size()) == Z_OK);
  here.save("a.png",
            with_chunk(libpng_write(noise(4, 4, 3)), "iCCP", std::string("a\0\0", 3) + packed.substr(0, size)));
  CHECK_THAT(here.refusal(1, Arguments{"a.png", "-o", "b.png"} + filtered), mentions("limit of 16000000 bytes"));
}

TEST_CASE("--max-size shrinks, keeps the proportions, and never enlarges") {
  const Workspace here;
  here.save("in/large.png", libpng_write(ramps(60, 90, 3)));
  here.save("in/small.png", libpng_write(noise(5, 9, 3)));
  here.succeed(Arguments{"in", "-o", "out", "--max-size", "30"} + unchanged);
  CHECK(here.png("out/large.png").width == 30);
  CHECK(psnr(here.png("out/large.png"), ramps(20, 30, 3)) > 35);
  CHECK((here.png("out/small.png") == noise(5, 9, 3)));
}

}  // namespace samples
