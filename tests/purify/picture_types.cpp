// Every type of file that the command reads, as real programs write it. make_pictures.py wrote the samples.

#include <sys/resource.h>

#include "io/reference/oddities.hpp"
#include "purify/workspace.hpp"

// As in a build that has none of the optional libraries.
#include "purify/codecs/optional_readers.cpp"

namespace samples {

static fs::path pictures(const fs::path& name) { return fs::path(IWMF_TEST_DATA "/pictures") / name; }

static bool is_built_with(std::string_view package) {
  return std::string_view(IWMF_OPTIONAL_CODECS).find(package) != std::string_view::npos;
}

/// The errors of a job over the folder `in`, by the names of the files.
static std::map<std::string, std::string> errors_of_folder(const Workspace& here, const Arguments& more = {}) {
  const Ended ended = here.run(Arguments{"in", "-o", "out", "--json", "--quiet"} + unchanged + no_masks + more);
  std::map<std::string, std::string> errors;
  for (const nlohmann::json& record : json_lines(ended.out)) {
    errors[fs::path(record["input"].get<std::string>()).filename()] = record.value("error", "");
  }
  std::istringstream lines(ended.err);
  for (std::string line; std::getline(lines, line);) CHECK(line.starts_with("purify:"));  // no library prints
  return errors;
}

TEST_CASE("what viewers honour or pass over gives the same output as a clean file") {
  const Workspace here;
  std::vector<Oddity> all = oddities();
  const std::string restarts = libjpeg_write(noise(33, 41, 3), {.restart_interval = 2});
  all.push_back(
      {"zeros before a restart", std::string(restarts).insert(restarts.find("\xFF\xD1"), 20, '\0'), restarts});
  all.push_back({"XMP in WebP", libwebp_write(noise(4, 6, 4), {{"XMP ", xmp("tiff:Orientation=\"8\">")}}),
                 libwebp_write(noise(4, 6, 4), {{"EXIF", exif(8)}})});
  for (std::size_t i = 0; i < all.size(); ++i) {
    here.save("in/odd" + std::to_string(i) + ".png", all[i].file);
    here.save("in/clean" + std::to_string(i) + ".png", all[i].clean);
  }
  here.succeed(Arguments{"in", "-o", "out", "--format", "png"} + unchanged + no_masks);
  for (std::size_t i = 0; i < all.size(); ++i) {
    CAPTURE(all[i].name);
    CHECK((here.png("out/odd" + std::to_string(i) + ".png") == here.png("out/clean" + std::to_string(i) + ".png")));
  }
}

TEST_CASE("a picture that cannot be read is refused with its true cause") {
  const Workspace here;
  std::vector<Refusal> all = refusals();
  const auto add = [&](const std::string& type, const std::string& name, const std::string& cause) {
    if (is_built_with(type)) {
      all.push_back({cause, load(pictures("refused") / name)});
    }
  };
  add("TIFF", "pages.tif", "several pages");
  add("TIFF", "raw.dng", "camera raw");
  add("TIFF", "raw.nef", "camera raw");
  add("TIFF", "float.tif", "floating-point");
  add("TIFF", "bands.tif", "5 bands");
  add("GIF", "moving.gif", "animated GIF");
  add("HEIF", "burst.heic", "holds 2 images");
  add("AVIF", "burst.avif", "holds 2 images");
  add("AVIF", "moving.avif", "animated AVIF");
  if (is_built_with("AVIF")) {
    std::string avif = load(pictures("AVIF/grey.avif"));
    all.push_back({"damaged", avif.replace(avif.find("mdat") + 4, 16, 16, '\x02')});
  }
  for (std::size_t i = 0; i < all.size(); ++i) here.save("in/" + std::to_string(i) + ".png", all[i].file);
  const auto errors = errors_of_folder(here);
  for (std::size_t i = 0; i < all.size(); ++i)
    CHECK_THAT(errors.at(std::to_string(i) + ".png"), mentions(all[i].cause));
}

/// A sample's name says what it must give: `deep` 16 bits, `grey` one colour channel, `alpha` a ramp, `icc` a profile.
static void check_sample(const std::string& name, const std::string& output) {
  CAPTURE(name);
  const auto says = [&](const char* word) { return name.find(word) != std::string::npos; };
  std::string profile;
  const Pixels result = libpng_read(output, &profile);
  const Pixels expected = libpng_read(load(pictures(says("bilevel") ? "bilevel.png" : "expected.png")));
  REQUIRE((result.height == expected.height && result.width == expected.width));
  CHECK((result.maximum > 255) == says("deep"));
  CHECK(profile.empty() != says("icc"));
  const Pixels colours = says("alpha") ? result : opaque(result);
  const std::size_t count = says("grey") || says("bilevel") ? 1 : 3;
  REQUIRE(colours.channels == count + (says("alpha") ? 1 : 0));
  const bool lossy = says("jpg") || says("jpeg") || says("ycbcr") || says(".heic") || says(".avif") || says("palette");
  const double least = lossy ? 29 : says("premultiplied") ? 45 : 60;
  for (std::size_t c = 0; c < count; ++c) CHECK(psnr(channel_of(colours, c), channel_of(expected, c)) > least);
  if (!says("alpha")) return;
  Pixels ramp{expected.height, expected.width, 1};
  for (std::size_t i = 0; i < ramp.height * ramp.width; ++i) {
    ramp.values.push_back(static_cast<unsigned>(100 + 3 * (i % ramp.width)));
  }
  CHECK(psnr(channel_of(result, count), ramp) > least);
}

TEST_CASE("each sample reads as the picture that it shows, and is refused if cut off or past the limit") {
  const std::string type = GENERATE("odd", "TIFF", "GIF", "HEIF", "AVIF");
  if (type != "odd" && !is_built_with(type)) return;
  const Workspace here;
  fs::copy(pictures(type), here / "in");
  here.succeed(Arguments{"in", "-o", "out"} + unchanged + no_masks +
               (type == "odd" ? Arguments{"--format", "png"} : Arguments{}));
  const Files samples = here.files("in");
  for (const auto& [name, file] : samples)
    check_sample(name, here.file("out" / fs::path(name).replace_extension("png")));

  const auto too_large = errors_of_folder(here, {"--max-pixels", "1535"});
  for (const auto& [name, file] : samples) CHECK_THAT(too_large.at(name), mentions("limit of 1535 pixels"));

  for (const auto& [name, file] : samples) here.save("in/" + name, file.substr(0, file.size() * 3 / 5));
  const auto cut = errors_of_folder(here);
  for (const auto& [name, file] : samples) CHECK_THAT(name + cut.at(name), mentions("cut off"));
}

TEST_CASE("GIF: an index past the palette is black, and the screen around the frame is transparent") {
  if (!is_built_with("GIF")) return;
  const Workspace here;
  const std::string screen = little(3, 2) + little(1, 2) + little(0x80, 3) + "abcdef";
  const std::string frame = "," + little(1, 4) + little(2, 2) + little(1, 2) + little(0, 1);
  const unsigned codes = 4 | 1 << 3 | 3 << 6 | 5 << 9;  // clear, 1, 3, end
  here.save("a.gif", "GIF89a" + screen + frame + big(0x0202, 2) + little(codes, 3) + ";");
  here.succeed(Arguments{"a.gif", "-o", "b.png"} + unchanged);
  CHECK((here.png("b.png") == Pixels{1, 3, 4, 255, {0, 0, 0, 0, 'd', 'e', 'f', 255, 0, 0, 0, 255}}));
}

TEST_CASE("a build without an optional library refuses that type by name") {
  using iwmf::io::Format;
  const auto open = [](Format format) { return purify::read_optional(format, {}, {}); };
  CHECK_THROWS_WITH(open(Format::tiff), mentions("without libtiff, which reads TIFF") && mentions("magick"));
  CHECK_THROWS_WITH(open(Format::gif), mentions("without giflib, which reads GIF"));
  CHECK_THROWS_WITH(open(Format::heic), mentions("without libheif, which reads HEIC"));
  CHECK_THROWS_WITH(open(Format::avif), mentions("without libavif, which reads AVIF"));
}

// A sanitizer needs more addresses than this leaves.
TEST_CASE("a lack of memory is not blamed on the picture", "[.][large]") {
  const Workspace here;
  std::string jpeg = libjpeg_write(ramps(8, 8, 3), {JCS_YCbCr, 1, 1, true});
  jpeg.insert(jpeg.size() - 2, 250'000, '\0');  // a bit for each block, or the file is refused undecoded
  here.save("in/libjpeg.jpg", jpeg.replace(jpeg.find("\xFF\xC2") + 5, 4, big(10'000, 2) + big(12'000, 2)));
  std::string bitmap = bmp(10'000, 12'000, 1, "", little(0x010203, 8));
  fs::resize_file(here.save("in/stb.bmp", bitmap), bitmap.size() + 15'000'000);
  for (const char* name : {"in/libjpeg.jpg", "in/stb.bmp"}) {
    const Ended ended = here.run(Arguments{name, "-o", "out.png", "--threads", "1"} + unchanged, [] {
      constexpr rlimit room{300'000'000, 300'000'000};
      setrlimit(RLIMIT_DATA, &room);
    });
    CHECK_THAT(ended.err, mentions("memory") && !mentions("damaged"));
  }
}

}  // namespace samples
