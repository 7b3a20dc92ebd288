#include "io/checks.hpp"

namespace samples {

static std::string jpeg_with_frame(std::size_t offset, const std::string& bytes) {
  std::string file = written(ramps(16, 16, 3), ".jpg");
  return file.replace(file.find("\xFF\xC0") + offset, bytes.size(), bytes);
}

TEST_CASE("other types are refused by name, with a way to convert") {
  const std::vector<std::pair<std::string, std::string>> files{
      {"HEIC", big(24, 4) + "ftypheic" + big(0, 4) + "mif1heic"},
      {"AVIF", big(24, 4) + "ftypavif" + big(0, 4) + "mif1avif"},
      {"TIFF", "II" + little(42, 2) + little(8, 4)},
      {"TIFF", "MM" + big(42, 2) + big(8, 4)},
      {"GIF", "GIF89a" + little(0, 8)},
      {"WebP", "RIFF" + little(4, 4) + "WEBP"},
      {"arithmetic-coded JPEG", jpeg_with_frame(1, "\xC9")},
      {"lossless JPEG", jpeg_with_frame(1, "\xC3")},
      {"12-bit JPEG", jpeg_with_frame(4, "\x0C")},
      {"run-length encoded BMP", bmp(1, 1, 8, little(0, 4), little(0, 4), 1)}};
  for (const auto& file : files) CHECK_THROWS_WITH(decode(file.second), mentions(file.first) && mentions("magick"));

  const std::string animation = with_chunk(written(noise(2, 2, 3), ".png"), "acTL", big(2, 4) + big(0, 4));
  CHECK_THROWS_WITH(decode(animation), mentions("animated PNG") && mentions("ffmpeg"));
  CHECK_THROWS_WITH(decode("PK\x03\x04" + std::string(22, '\0') + little(9, 4) + "arr_0.npy"),
                    mentions(".npz") && mentions("unzip"));
  CHECK_THROWS_WITH(decode(npy("|u1", "1, 1", "a")), mentions("read_npy"));
}

TEST_CASE("a file that is no image gets one line with its name") {
  const TempFolder folder;
  CHECK_THROWS_WITH(iwmf::read_image(folder / "gone.png"), mentions("gone.png: cannot open"));
  CHECK_THROWS_WITH(iwmf::read_image(folder.path()), mentions("a folder"));
  CHECK_THROWS_WITH(iwmf::read_image(folder.save("empty.png", "")), mentions("empty.png: the file is empty"));
  CHECK_THROWS_WITH(iwmf::read_image(folder.save("two\nlines\xFF.jpg", "<html>")),
                    mentions("two\\x0alines\\xff.jpg: this is not an image"));
  // stb_image alone would read this as TGA.
  CHECK_THROWS_WITH(decode(little(0x020000, 12) + little(0x00010001, 4) + little(24, 2) + "rgb"),
                    mentions("not an image"));
}

/// Whether the file is refused, or has lost nothing of the image.
static bool refused_or_whole(const std::string& file, const iwmf::Image<float>& whole) {
  try {
    return same(decode(file), whole);
  } catch (const iwmf::Error&) {
    return true;
  }
}

TEST_CASE("a file cut off anywhere is refused, unless it has all its pixels") {
  const Pixels pixels = noise(6, 5, 3);
  for (const std::string& file :
       {written(pixels, ".png"), written(pixels, ".jpg"), bmp(pixels), pnm(pixels), pnm(pixels, true)}) {
    const iwmf::Image<float> whole = decode(file);
    for (std::size_t size = 0; size < file.size(); ++size) {
      CAPTURE(file.substr(1, 1), size);
      CHECK(refused_or_whole(file.substr(0, size), whole));
    }
    CHECK_THROWS_WITH(decode(file.substr(0, file.size() - 19)), mentions("cut off"));
  }
}

TEST_CASE("no changed byte of a PNG file changes its pixels") {
  const std::string file = written(noise(6, 5, 4), ".png");
  for (std::size_t i = 0; i < file.size(); ++i) {
    std::string changed = file;
    changed[i] ^= 4;
    CHECK(refused_or_whole(changed, decode(file)));
  }
}

TEST_CASE("a PGM file that contradicts its header is refused") {
  CHECK_THROWS_WITH(decode("P2 2 1 9\n1 10\n"), mentions("above its maximum"));
  CHECK_THROWS_WITH(decode("P5 1 1 255\naP5 1 1 255\nb"), mentions("several images"));
  CHECK_THROWS_WITH(decode("P5 0 1 255\n"), mentions("empty"));
}

TEST_CASE("the limit on pixels holds from the header alone") {
  for (const std::string& file : {empty_png(10'000, 12'001), jpeg_with_frame(5, big(10'000, 2) + big(12'001, 2)),
                                  bmp(-10'000, 12'001, 24, ""), std::string("P6 12001 10000 255\n")}) {
    CHECK_THROWS_WITH(decode(file), mentions("12001 x 10000 pixels, more than the limit of 120000000"));
  }
  const std::string small = pnm(noise(4, 5, 3));
  CHECK_NOTHROW(decode(small, {.max_pixels = 20, .max_file_bytes = small.size()}));
  CHECK_THROWS_WITH(decode(small, {.max_pixels = 19}), mentions("limit of 19 pixels"));
  CHECK_THROWS_WITH(decode(small, {.max_file_bytes = 50}), mentions("limit of 50 bytes"));
}

TEST_CASE("the limits on files, headers, segments and scans hold") {
  const TempFolder folder;
  const fs::path huge = folder.save("huge.ppm", "P6 1 1 255\nrgb");
  fs::resize_file(huge, (1U << 30U) + 1);  // sparse
  CHECK_THROWS_WITH(iwmf::read_image(huge), mentions("limit of 1073741824 bytes"));
  CHECK_THROWS_WITH(decode("P5\n#" + std::string(70'000, 'x') + "\n1 1 255\na"), mentions("limit of 65536 bytes"));

  const std::string jpeg = jpeg_with_frame(1, "\xC2");  // progressive, so that one scan does not finish it
  const auto repeated = [&](const std::string& part, int count) {
    std::string file = jpeg.substr(0, jpeg.find("\xFF\xDA"));
    for (int i = 0; i <= count; ++i) file += part;
    return file + "\xFF\xD9";
  };
  CHECK_THROWS_WITH(decode(repeated(big(0xFFFE0002, 4), 10'000)), mentions("limit of 10000 segments"));
  CHECK_THROWS_WITH(decode(repeated(big(0xFFDA0008010100, 7) + big(0, 4), 100)), mentions("limit of 100 scans"));
}

}  // namespace samples
