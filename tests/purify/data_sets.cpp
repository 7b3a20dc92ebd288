// Labels arrive byte for byte, and whatever holds images is either purified or named.

#include <random>

#include "purify/workspace.hpp"

namespace samples {

static const fs::path data_sets = IWMF_TEST_DATA "/data-sets";
static const Arguments copying = Arguments{"-o", "out", "--copy-other", "--quiet"} + filtered;

static std::string floats(std::size_t count, float low, float high) {
  std::mt19937 generator(1);
  std::vector<float> values(count);
  for (float& value : values) value = std::uniform_real_distribution(low, high)(generator);
  return raw(values);
}

/// 32 x 32 bytes.
static std::string plane(const std::function<double(int, int)>& shade) {
  std::string bytes;
  for (int i = 0; i < 32 * 32; ++i) bytes += static_cast<char>(std::lround(shade(i / 32, i % 32)));
  return bytes;
}

static std::string waves() {
  return plane([](int y, int x) { return 128 + 60 * std::sin(y / 4.0) + 60 * std::cos(x / 5.0); });
}

/// 40 examples of 68 points along one curve, each a little shifted, with `axes` numbers for a point.
static std::string landmarks(int axes, float scale) {
  std::vector<float> values;
  for (int i = 0; i < 40 * 68 * axes; ++i) {
    const int example = i / (68 * axes);
    const int point = i / axes % 68;
    values.push_back(scale *
                     static_cast<float>(0.5 + 0.4 * std::sin(point / 9.0 + i % axes) + 0.03 * std::sin(example * 7)));
  }
  return raw(values);
}

/// Each file's name starts with what it is: labels, images that are named in the summary, or a photo.
static void check_fates(const Workspace& here) {
  here.save("in/photo.png", libpng_write(noise(8, 8, 3)));
  const std::string err = here.succeed(Arguments{"in"} + copying).err;
  const std::string summary = err.substr(err.rfind("purify: "));
  REQUIRE(here.names("out") == here.names("in"));
  for (const auto& [name, content] : here.files("in")) {
    CAPTURE(name, err);
    CHECK((here.file("out/" + name) != content) == name.starts_with("photo"));
    CHECK((summary.find("in/" + name) != std::string::npos) == name.starts_with("images"));
  }
}

TEST_CASE("a data set's labels arrive byte for byte, with no alarm") {
  const Workspace here;
  fs::copy(data_sets / "labelled", here / "in");
  Arguments each;
  for (const std::string& name : here.names("in")) each.push_back("in/" + name);
  CHECK(here.succeed(GENERATE_COPY(Arguments{"in"}, each) + copying).err.empty());
  for (const auto& [name, content] : here.files("in"))
    CHECK((here.file("out/" + name) != content) == (name == "a.png"));
}

TEST_CASE("arrays are purified only if they plainly are images") {
  const Workspace here;
  const Files arrays{{"labels-boxes", npy("<f4", "50, 4", floats(200, 0, 1))},
                     {"labels-boxes-of-each", npy("<f4", "50, 5, 4", floats(1000, 0, 1))},
                     {"labels-embeddings", npy("<f4", "32, 32", floats(1024, -1, 1))},
                     {"labels-empty", npy("<f4", "0, 9, 9", "")},
                     {"labels-objects", npy("|O", "2,", "pickle")},
                     {"images-or-objects", npy("|O", "2,", std::string(4000, 'p'))},
                     {"images-or-points", npy("<f4", "20, 17, 3", floats(1020, 0, 1))},
                     {"images-or-landmarks-1", npy("<f4", "40, 68", landmarks(1, 1))},
                     {"images-or-landmarks-2", npy("<f4", "40, 68, 2", landmarks(2, 1))},
                     {"images-or-landmarks-3", npy("<f4", "40, 68, 3", landmarks(3, 1))},
                     {"images-or-landmarks-in-pixels", npy("<f4", "40, 68, 3", landmarks(3, 112))},
                     {"images-or-byte-points", npy("|u1", "20, 17, 3", floats(255, 0, 1))},
                     {"photo-attacked-grey", npy("<f4", "1, 28, 28", floats(784, 0, 1))},
                     {"images-or-scores", npy("<f4", "20, 10", floats(200, 0, 1))},
                     {"images-or-mask", npy("|u1", "32, 32", plane([](int y, int x) { return y / 11 * 3 + x / 11; }))},
                     {"images-of-no-clear-layout", npy("|u1", "2, 32, 32", waves() + waves())},
                     {"photo-grey", npy("|u1", "32, 32", waves())},
                     {"photo-grey-fortran", npy("|u1", "32, 32", waves(), true)},
                     {"photo-batch", npy("|u1", "2, 1, 32, 32", waves() + waves())},
                     {"photo-noise", npy("<f4", "2, 8, 8, 3", floats(384, 0, 1))}};
  for (const auto& [name, content] : arrays) here.save("in/" + name + ".npy", content);
  check_fates(here);

  const std::string scores = "images-or-scores.npy";
  for (const Arguments& insisting : {Arguments{"in", "--layout", "hw"}, Arguments{"in/" + scores, "in/photo.png"}}) {
    fs::remove_all(here / "out");
    static_cast<void>(here.run(insisting + copying));
    CHECK(here.file("out/" + scores).size() == here.file("in/" + scores).size());
    CHECK((here.file("out/" + scores) != here.file("in/" + scores)));
  }
}

TEST_CASE("where nothing is copied, an array that can be read as images is purified, whatever it looks like") {
  const Workspace here;
  here.save("in/attacked.npy", npy("<f4", "28, 28", floats(784, 0, 1)));
  here.save("in/two-shades.npy", npy("|u1", "1, 1, 32, 32", plane([](int y, int) { return y / 16 * 255; })));
  here.save("in/wide.npy", npy("<f4", "2, 3, 16, 24", floats(2304, 0, 1)));
  here.succeed(Arguments{"in", "-o", "out"} + filtered);
  CHECK(here.names("out") == here.names("in"));
}

TEST_CASE("archives and other containers are named if they may hold images") {
  const Workspace here;
  fs::copy(data_sets / "archives", here / "in");
  here.save("in/images-cut-off.tgz", here.file("in/labels.tgz").substr(0, 150));
  here.save("in/images.pdf", "%PDF-1.4\n");
  here.save("in/images.mp4", big(16, 4) + "ftypisom" + big(0, 4));
  here.save("in/images.tsv", "0\t/9j/4AAQSkZJRg");
  check_fates(here);
}

TEST_CASE("text that starts like an image is text, unless it is one to its end") {
  const Workspace here;
  int count = 0;
  for (const char* text :
       {"P1 34 51\n", "P2 34 51 7\nP3 1 2 9\n", "P3 # 12 points\n", "P4 8 people", "P5 2 2 255 left side", "P7\nP8\n",
        "BM is a bus", "GIF89a or PNG?", "8BPS", "\xFF\x0A\x01\x02"}) {
    here.save("in/" + std::to_string(count++), text);
  }
  here.save("in/plain", pnm(noise(4, 4, 1), true));
  CHECK_THAT(here.succeed(Arguments{"in", "-o", "out", "--copy-other"} + filtered).err,
             mentions("1 purified") && mentions("10 copied"));
  CHECK(here.file("out/plain.ppm").starts_with("P5"));
}

}  // namespace samples
