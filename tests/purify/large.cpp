// Large inputs, and the memory they take. A sanitizer would add its own, so these run only in a plain build.

#include "purify/workspace.hpp"

namespace samples {

/// The rest of the file is zeros, which take no room on disk.
static void save_sparse(const Workspace& here, const std::string& name, const std::string& start, std::uint64_t rest) {
  fs::resize_file(here.save(name, start), start.size() + rest);
}

TEST_CASE("a large file past a limit is refused before it is read", "[.][large]") {
  const Workspace here;
  constexpr std::uint64_t filler = 900'000'000;
  save_sparse(here, "pixels.png", empty_png(20'000, 15'000).substr(0, 33) + big(filler, 4) + "IDAT", filler);
  save_sparse(here, "pixels.ppm", "P6 20000 15000 255\n", filler);
  save_sparse(here, "pixels.bmp", bmp(20'000, 15'000, 24, ""), filler);
  save_sparse(here, "pixels.jpg", big(0xFFD8FFC0000B08, 7) + big(20'000, 2) + big(15'000, 2) + big(0x01011100, 4),
              filler);
  save_sparse(here, "pixels.npy", npy("|u1", "20000, 15000, 3", ""), filler);
  save_sparse(here, "header.ppm", "P6 #", filler);
  save_sparse(here, "bytes.ppm", "P6 1 1 255\n", std::uint64_t{1} << 30U);
  for (const auto& entry : fs::directory_iterator(here.path())) {
    CAPTURE(entry.path());
    const Ended ended = here.run({entry.path(), "-o", "out.png"});
    CHECK(ended.status == 1);
    CHECK_THAT(ended.err, mentions("the limit of"));
    CHECK(ended.peak_megabytes < 200);
  }
}

TEST_CASE("a 50-megapixel image is read whole, and --max-size shrinks it", "[.][large]") {
  const Workspace here;
  save_sparse(here, "a.pgm", "P5 8192 6144 255\n", std::uint64_t{8192} * 6144 / 2);
  std::ofstream lower_half(here / "a.pgm", std::ios::binary | std::ios::app);
  for (int row = 0; row < 6144 / 2; ++row) lower_half << std::string(8192, 'x');
  lower_half.close();
  here.succeed(Arguments{"a.pgm", "-o", "b.png", "--max-size", "64"} + unchanged);
  const Pixels small = here.png("b.png");
  REQUIRE((small.height == 48 && small.width == 64));
  CHECK(small.at(0, 0, 0) == 0);
  CHECK(small.at(47, 63, 0) == 'x');
}

TEST_CASE("memory does not grow with the number of files", "[.][large]") {
  const Workspace here;
  const std::string file = pnm(noise(64, 64, 3));
  for (int i = 0; i < 2000; ++i) here.save("in/" + std::to_string(i / 200) + "/" + std::to_string(i) + ".ppm", file);
  const double few = here.succeed(Arguments{"in/0", "-o", "few"} + filtered).peak_megabytes;
  const double many = here.succeed(Arguments{"in", "-o", "many"} + filtered).peak_megabytes;
  CHECK(many < few + 5);  // the files are 25 MB, and 98 MB as images
}

}  // namespace samples
