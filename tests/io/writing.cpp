#include "io/checks.hpp"

namespace samples {

TEST_CASE("lossless types give back every level and channel") {
  for (const char* extension : {".png", ".BMP", ".ppm"}) {
    for (const std::size_t channels : {1U, 3U}) {
      CAPTURE(extension, channels);
      const Pixels pixels = noise(17, 15, channels);
      CHECK(matches(decode(written(pixels, extension)), pixels));
    }
  }
  const Pixels with_alpha = noise(3, 5, 4);
  CHECK(matches(decode(written(with_alpha, ".bmp")), with_alpha));
  CHECK(written({1, 2, 1, 1000, {2, 999}}, ".pgm") == "P5\n2 1\n255\n\x01\xFF");  // rounded, not cut
}

TEST_CASE("a write that cannot be right leaves the old file, and nothing else") {
  const TempFolder folder;
  const fs::path old = folder.save("old.jpg", "old");
  iwmf::Image<float> image = image_of(noise(4, 4, 3));
  CHECK_THROWS_WITH(iwmf::write_image(old, image_of(noise(4, 4, 4))), mentions("old.jpg") && mentions("alpha"));
  CHECK_THROWS_WITH(iwmf::write_image(folder / "a.tiff", image), mentions("must end in .png"));
  CHECK_THROWS_WITH(iwmf::write_image(folder / "gone/a.png", image), mentions("a.png: cannot write"));
  image(1, 2, 0) = std::numeric_limits<float>::quiet_NaN();
  CHECK_THROWS_WITH(iwmf::write_image(old, image), mentions("row 1, column 2"));
  CHECK(load(old) == "old");
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 1);
}

#ifdef __linux__
TEST_CASE("what replaces a private file is private while it is written") {
  const TempFolder folder;
  constexpr fs::perms mine = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(folder.save("a.png", "old"), mine);
  iwmf::io::replace_file(folder / "a.png", 1,
                         [&](std::ostream&) { CHECK(fs::status(folder / ".iwmf-1.tmp").permissions() == mine); });
  CHECK(fs::status(folder / "a.png").permissions() == mine);
}

TEST_CASE("a full disk is an error") {
  const TempFolder folder;
  fs::create_symlink("/dev/full", folder / "full.png");
  const iwmf::Image<float> image = image_of(noise(4, 4, 3));
  CHECK_THROWS_WITH(iwmf::write_image(folder / "full.png", image), mentions("No space left"));
  CHECK_THROWS_WITH(iwmf::write_npy(folder / "full.png", image), mentions("No space left"));
}
#endif

}  // namespace samples
