// PngSuite and the JPEG samples of other decoders. They run only when CMake is given IWMF_SHARED_DATA.

#include "io/checks.hpp"
#include "io/reference/libjpeg.hpp"
#include "io/reference/libpng.hpp"

namespace samples {

static std::vector<fs::path> public_files(const std::string& folder, const std::string& extension) {
  const char* root = std::getenv("IWMF_FORMATS");
  REQUIRE(root != nullptr);
  std::vector<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(fs::path(root) / folder)) {
    if (entry.path().extension() == extension) files.push_back(entry.path());
  }
  REQUIRE(files.size() >= 8);
  return files;
}

TEST_CASE("PngSuite reads as in libpng, and its invalid files are refused", "[.][public_samples]") {
  for (const fs::path& path : public_files("pngsuite", ".png")) {
    CAPTURE(path);
    if (path.filename().string().starts_with('x')) {
      CHECK_THROWS_WITH(iwmf::read_image(path), mentions("damaged"));
    } else {
      CHECK(matches(iwmf::read_image(path), libpng_read(load(path))));
    }
  }
}

TEST_CASE("the JPEG samples read as in libjpeg, or are refused by name", "[.][public_samples]") {
  for (const fs::path& path : public_files("jpeg_photos", ".jpg")) {
    CAPTURE(path);
    if (path.stem() == "testimgari") {
      CHECK_THROWS_WITH(iwmf::read_image(path), mentions("arithmetic"));
    } else if (path.stem() == "testorig12") {
      CHECK_THROWS_WITH(iwmf::read_image(path), mentions("12-bit"));
    } else {
      // libjpeg ignores the orientation, and the first EXIF block is the one that counts.
      const std::string file = with_segment(load(path), 0xE1, std::string("Exif\0\0", 6) + exif(1));
      CHECK(gap(decode(file), libjpeg_read(file)).mean < 0.2);
    }
  }
}

TEST_CASE("one landscape, stored in eight orientations, comes out upright", "[.][public_samples]") {
  const std::vector<fs::path> files = public_files("exif_orientation", ".jpg");
  const Pixels upright = libjpeg_read(load(files.front().parent_path() / "Landscape_1.jpg"));
  for (const fs::path& path : files) {
    CAPTURE(path);
    CHECK(gap(iwmf::read_image(path), upright).mean < 5);  // each shows its own number, and was compressed anew
  }
}

}  // namespace samples
