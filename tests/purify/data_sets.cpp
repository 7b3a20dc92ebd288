// Labels arrive byte for byte, whatever holds images is purified or named, and what may be either waits for a flag.

#include <random>
#include <tuple>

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

/// Each file's name starts with its fate: purified, copied, named as well as copied, or ambiguous.
static void check_fates(const Workspace& here, const Arguments& more = {}) {
  fs::remove_all(here / "out");
  const Ended ended = here.run(Arguments{"in", "--keep-names"} + copying + more);
  int status = 0;
  for (const auto& [path, content] : here.files("in")) {
    CAPTURE(path, ended.err);
    const std::string name = fs::path(path).filename();
    const bool ambiguous = name.starts_with("ambiguous");
    status = ambiguous ? 1 : status;
    CHECK((ended.err.find("in/" + path + ": it may be a mask") != std::string::npos) == ambiguous);
    CHECK((ended.err.find("in/" + path + ": copied unpurified") != std::string::npos) == name.starts_with("named"));
    REQUIRE(fs::exists(here / "out" / path) != ambiguous);
    if (!ambiguous) CHECK((here.file("out/" + path) != content) == name.starts_with("purified"));
  }
  CHECK(ended.status == status);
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

TEST_CASE("what may be a mask is neither changed nor passed on, in whichever folder the photos are") {
  const Workspace here;
  here.save("in/a/ambiguous-classes.png", libpng_write(noise(8, 8, 1)));
  here.save("in/a/ambiguous-deep.png", libpng_write(noise(8, 8, 1, 65535)));
  here.save("in/a/ambiguous.pgm", pnm(noise(8, 8, 1)));
  here.save("in/a/ambiguous.bmp", bmp(2, 2, 1, little(0, 8), little(0xFFFFFF, 8)));
  here.save("in/a/ambiguous-coloured.seg.png", libpng_write(noise(8, 8, 3)));
  here.save("in/masks/ambiguous.png", libpng_write(noise(8, 8, 3)));
  const bool lossy = GENERATE(false, true);
  here.save(lossy ? "in/z/purified.jpg" : "in/z/purified.png",
            lossy ? libjpeg_write(noise(8, 8, 3)) : libpng_write(noise(8, 8, 4)));
  check_fates(here);
  for (const Arguments& more : {Arguments{}, Arguments{"--shard", "0/7"}}) {
    CHECK_THAT(here.run(Arguments{"in", "-o", "plain"} + filtered + more).err,
               mentions("--copy PATTERN") && mentions("--purify PATTERN"));
    CHECK(!fs::exists(here / "plain/a"));
  }

  here.succeed(Arguments{"in", "-o", "said", "--purify", "*", "--copy", "A", "--keep-names"} + filtered);
  CHECK((here.files("said/a") == here.files("in/a")));
  CHECK((here.png("said/masks/ambiguous.png") != here.png("in/masks/ambiguous.png")));
  here.succeed(Arguments{"in/a/ambiguous-deep.png", "in/z", "-o", "named"} + filtered);
}

TEST_CASE("a set of grey pictures needs no flag, but for those named like masks") {
  const Workspace here;
  here.save("in/purified.png", libpng_write(noise(8, 8, 1)));
  here.save("in/purified-unmasked.npy", npy("<f4", "1, 28, 28", floats(784, 0, 1)));
  here.save("in/purified-square.npy", npy("<f4", "28, 28", floats(784, 0, 1)));
  check_fates(here);
  here.save("in/ambiguous_mask.png", libpng_write(noise(8, 8, 1)));
  check_fates(here);
}

TEST_CASE("an array's fate follows from its header alone") {
  const Workspace here;
  const bool flat = GENERATE(false, true);
  const std::vector<std::tuple<std::string, std::string, std::string, std::size_t>> arrays{
      {"copied-boxes", "<f4", "50, 4", 200},
      {"copied-boxes-of-each", "<f4", "50, 5, 4", 1000},
      {"copied-pose", "<f4", "4, 4", 16},
      {"copied-classes", "<i4", "32, 32", 1024},
      {"copied-empty", "<f4", "0, 9, 9", 0},
      {"copied-objects", "|O", "2,", 2},
      {"named-objects", "|O", "2,", 1000},
      {"named-integers", "<i4", "32, 32, 3", 3072},
      {"ambiguous-map", "<f4", "32, 32", 1024},
      {"ambiguous-embeddings", "<f4", "20, 64", 1280},
      {"ambiguous-points", "<f4", "40, 68, 3", 8160},
      {"ambiguous-flow", "<f4", "16, 16, 2", 512},
      {"ambiguous-stack", "<f4", "9, 16, 16", 2304},
      {"purified-batch", "<f4", "2, 8, 8, 3", 384},
      {"purified-oblong", "|u1", "3, 32, 40", 960}};
  for (const auto& [name, type, shape, words] : arrays) {
    const bool noisy = !flat || name.starts_with("purified");
    here.save("in/" + name + ".npy", npy(type, shape, noisy ? floats(words, 0, 1) : std::string(4 * words, '\0')));
  }
  check_fates(here);

  const std::string table = "ambiguous-embeddings.npy";
  for (const Arguments& insisting : {Arguments{"--layout", "hw"}, Arguments{"--purify", "*dings.npy"}}) {
    fs::remove_all(here / "out");
    static_cast<void>(here.run(Arguments{"in"} + insisting + copying));
    CHECK(here.file("out/" + table).size() == here.file("in/" + table).size());
    CHECK((here.file("out/" + table) != here.file("in/" + table)) != flat);
  }
}

TEST_CASE("archives and other containers are named, since they may hold images") {
  const Workspace here;
  here.save("in/purified.png", libpng_write(noise(8, 8, 3)));
  here.save("in/named.zip", "PK\3\4" + little(0, 40));
  here.save("in/named.tgz", big(0x1F8B0800, 4));
  here.save("in/named.tar", "BM" + std::string(255, '\0') + "ustar" + std::string(9000, '\0'));
  here.save("in/named.pkl", little(0x0480, 4) + libpng_write(noise(2, 2, 3)));
  here.save("in/named.pdf", "%PDF-1.4\n");
  here.save("in/named.mp4", big(16, 4) + "ftypisom" + std::string(4000, '\0'));
  here.save("in/named.tsv", "0\t/9j/4AAQSkZJRg");
  here.save("in/copied.pkl", little(0x0480, 8));
  here.save("in/copied.txt", "\xFF\xFE" + std::string(4000, '\0'));
  check_fates(here);
}

TEST_CASE("in a data set, a photo keeps its stored orientation and its tag") {
  const Workspace here;
  const unsigned turn = GENERATE(range(2U, 9U));
  const Pixels stored = noise(6, 9, 3);
  here.save("in/a.png", with_chunk(libpng_write(stored), "eXIf", exif(turn)));
  here.succeed(Arguments{"in", "-o", "upright"} + unchanged);
  CHECK((here.png("upright/a.png") != stored));
  for (const std::string type : {"png", "webp", "jpg"}) {
    here.succeed(Arguments{"in", "-o", type, "--copy-other", "--format", type} + unchanged);
    const std::string name = std::string(type).append("/a.").append(type), file = here.file(name);
    const Pixels kept = type == "png" ? libpng_read(file) : type == "jpg" ? libjpeg_read(file) : libwebp_read(file);
    REQUIRE(kept.width == stored.width);
    CHECK(psnr(channel_of(kept, 1), channel_of(stored, 1)) > 30);
    here.succeed(Arguments{name, "-o", "shown.png"} + unchanged);
    CHECK(psnr(here.png("shown.png"), here.png("upright/a.png")) > 30);
  }
  CHECK_THAT(here.run(Arguments{"in", "-o", "bmp", "--copy-other", "--format", "bmp"} + unchanged).err,
             mentions("cannot hold the photo's orientation"));
}

TEST_CASE("no output outlives its input unreported, and hidden folders are not data") {
  const Workspace here;
  for (const char* name : {"a.jpg", "b.png", "c.jpg", "d/e.png", ".ipynb_checkpoints/a.png"}) {
    here.save(fs::path("in") / name, libpng_write(noise(4, 4, 3)));
  }
  here.save("in/a.txt", "caption");
  here.succeed(Arguments{"in"} + copying);
  CHECK(here.names("out") == Arguments{"a.png", "a.txt", "b.png", "c.png", "d/e.png"});
  for (const char* name : {"in/a.jpg", "in/d"}) fs::remove_all(here / name);
  here.save("in/b.png", "junk");
  CHECK_THAT(here.run(Arguments{"in"} + copying).err,
             mentions("out/a.png: it has no input") && mentions("out/d: it has no input") && !mentions("out/c.png") &&
                 mentions("an earlier out/b.png is still there"));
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
