// Exit statuses, and the one line that explains each failure.

#include "purify/workspace.hpp"

namespace samples {

TEST_CASE("--help shows examples, and --version the version") {
  const Workspace here;
  CHECK_THAT(here.succeed({"--help"}).out, mentions("Examples:") && mentions("--skip-existing"));
  CHECK_THAT(here.succeed({"--version"}).out, mentions("purify 0."));
}

TEST_CASE("wrong usage has status 2, and names the option or value") {
  const Workspace here;
  here.save("a.png", libpng_write(noise(8, 8, 3)));
  const std::vector<std::pair<Arguments, std::string>> mistakes{
      {{"--sharpen"}, "--sharpen"},
      {{"--method", "blur"}, "blur"},
      {{"--lambda", "-0.5"}, "-0.5"},
      {{"--sigma", "nan"}, "sigma"},
      {{"--window", "0"}, "window"},
      {{"--method", "iwmf", "--sigma", "0.1"}, "--sigma is not used"},
      {{"--seed", "-1"}, "'-1'"},
      {{"--threads", "two"}, "'two'"},
      {{"--max-size", "0"}, "--max-size"},
      {{"--format", "tiff"}, "'tiff'"},
      {{"--format", "jpg"}, "different types"},
      {{"--quality", "80"}, "JPEG and WebP"},
      {{"--shard", "2/2"}, "'2/2'"},
      {{"--layout", "whc"}, "whc"},
      {{"--range", "1,0"}, "'1,0'"},
      {{"--compare", "c.txt"}, "c.txt"}};
  for (const auto& [options, cause] : mistakes) {
    CHECK_THAT(here.refusal(2, Arguments{"a.png", "-o", "b.png"} + options), mentions(cause));
  }
  CHECK_THAT(here.refusal(2, {"a.png"}), mentions("--output"));
  CHECK_THAT(here.refusal(2, {"a.png", "-o", "b.gif"}), mentions("must end in"));
  CHECK_THAT(here.refusal(2, {"a.png", "a.png", "-o", "b.png"}), mentions("must name a folder"));
}

TEST_CASE("a bad input or model has status 1, and names the file") {
  const Workspace here;
  const std::string png = libpng_write(noise(8, 8, 4));
  const std::vector<std::array<std::string, 3>> inputs{
      {"empty.png", "", "empty"},
      {"cut.png", png.substr(0, 100), "cut off"},
      {"page.jpg", "<html>", "not an image"},
      {"phone.jpg", big(24, 4) + "ftypheic" + big(0, 4) + "mif1heic", "HEIC"},
      {"moving.webp", libwebp_write(noise(4, 4, 4), {}, 2), "animated WebP"},
      {"cut.webp", libwebp_write(noise(9, 9, 4)).substr(0, 200), "cut off"},
      {"nan.npy", npy("<f4", "1, 1", little(0x7FC00000, 4)), "NaN"}};
  for (const auto& [name, content, cause] : inputs) {
    here.save(name, content);
    CHECK_THAT(here.refusal(1, Arguments{name, "-o", "out.png"} + filtered), mentions(name) && mentions(cause));
  }
  CHECK_THAT(here.refusal(1, {"gone.png", "-o", "out.png"}), mentions("gone.png") && mentions("No such file"));

  here.save("alpha.png", png);
  CHECK_THAT(here.refusal(1, Arguments{"alpha.png", "-o", "out.jpg"} + filtered), mentions("alpha channel"));
  here.save("model.safetensors", "");
  CHECK_THAT(here.refusal(1, {"alpha.png", "-o", "out.png", "--model", "model.safetensors"}),
             mentions("model.safetensors"));
  here.save("notes/a.txt", "text");
  CHECK_THAT(here.refusal(1, Arguments{"notes", "-o", "out"} + filtered), mentions("no images"));
}

TEST_CASE("no input is overwritten, by any spelling") {
  const Workspace here;
  here.save("in/a.png", libpng_write(noise(8, 8, 3)));
  fs::create_symlink("in/a.png", here / "link.png");
  for (const Arguments& places : std::vector<Arguments>{{"in/a.png", "-o", "in/../in/a.png"},
                                                        {"in/a.png", "-o", "link.png"},
                                                        {"in", "-o", "in/"},
                                                        {"in", "-o", "out", "--compare", "in/a.png"}}) {
    CHECK_THAT(here.refusal(2, places + filtered), mentions("overwrite"));
  }
  const Ended ended = here.run(Arguments{"in/a.png", "-o", "in"} + filtered);
  CHECK(ended.status == 1);
  CHECK_THAT(ended.err, mentions("overwrite"));
  CHECK((here.png("in/a.png") == noise(8, 8, 3)));
}

TEST_CASE("nothing in a folder of inputs is replaced, unless -o names it") {
  const Workspace here;
  for (const char* name : {"photos/x.jpg", "photos/new/x.jpg", "other/x.jpg"})
    here.save(name, libjpeg_write(noise(8, 8, 3)));
  here.save("photos/y.png", libpng_write(noise(8, 8, 3)));
  here.save("photos/x.png", "the user's own");
  fs::create_directories(here / "links");
  fs::create_symlink("../photos/x.png", here / "links/x.png");
  for (const Arguments& places : std::vector<Arguments>{{"photos/x.jpg", "-o", "photos"},
                                                        {"photos/new", "-o", "photos/"},
                                                        {"other/x.jpg", "photos/y.png", "-o", "photos"},
                                                        {"photos/x.jpg", "-o", "links"}}) {
    const Ended ended = here.run(places + filtered);
    CHECK(ended.status == 1);
    CHECK_THAT(ended.err, mentions("x.png, which lies among the inputs"));
    CHECK(here.file("photos/x.png") == "the user's own");
  }
  here.succeed(Arguments{"other/x.jpg", "-o", "other"} + filtered);
  here.succeed(Arguments{"photos/x.jpg", "-o", "photos/x.png"} + filtered);
  CHECK((here.file("photos/x.png") == here.file("other/x.png")));
}

TEST_CASE("- is standard input and output, and ./- is a file") {
  const Workspace here;
  const Pixels pixels = noise(4, 4, 3);
  const auto piped = [&] {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0 || write(ends[1], pnm(pixels).data(), pnm(pixels).size()) < 0) _exit(99);
    close(ends[1]);
    dup2(ends[0], STDIN_FILENO);
  };
  const Arguments filter = Arguments{"-", "-o", "-"} + unchanged;
  const Ended recorded = here.succeed(filter + Arguments{"--json", "--format", "png"}, piped);
  CHECK((libpng_read(recorded.out) == pixels));
  CHECK(json_lines(recorded.err).at(0)["output"].get<std::string>() == "-");
  CHECK(here.names(".").empty());

  here.succeed(Arguments{"-", "-o", "./-"} + unchanged, piped);
  CHECK(here.file("-").starts_with("P6"));
  CHECK((here.succeed(Arguments{"./-", "-o", "-", "--skip-existing"} + unchanged).out == here.file("-")));
  here.save("a.jpg", libjpeg_write(pixels));
  CHECK(libpng_read(here.succeed(Arguments{"a.jpg", "-o", "-"} + unchanged).out).width == 4);

  CHECK_THAT(here.refusal(2, {".", "-o", "-"}), mentions("takes one file"));
  CHECK_THAT(here.refusal(2, {"-", "a.jpg", "-o", "out"}), mentions("the only INPUT"));
  const int screen = posix_openpt(O_RDWR | O_NOCTTY);
  REQUIRE((screen >= 0 && grantpt(screen) == 0 && unlockpt(screen) == 0));
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) {
    const Ended ended = here.run(filter, [&] {
      piped();
      dup2(open(ptsname(screen), O_RDWR | O_NOCTTY), stream);
    });
    CHECK(ended.status == 2);
    CHECK_THAT(ended.err, mentions("put is a terminal"));
  }
  close(screen);
}

TEST_CASE("--max-pixels sets the limit") {
  const Workspace here;
  here.save("a.webp", libwebp_write(noise(4, 5, 4)));
  const Arguments job = Arguments{"a.webp", "-o", "b.png"} + filtered;
  CHECK_THAT(here.refusal(1, job + Arguments{"--max-pixels", "19"}), mentions("19 pixels; --max-pixels"));
  here.succeed(job + Arguments{"--max-pixels", "20"});
}

}  // namespace samples
