// Which of a folder's files are purified, and what the outputs are called.

#include "purify/workspace.hpp"

namespace samples {

TEST_CASE("names and subfolders are kept, whatever is in them") {
  const Workspace here;
  const Arguments names{"$(touch x) `y`.png", "-dash.png",      "UPPER.PNG",      "[1,2].png",
                        "a b/c d/e.png",      "it's \"q\".png", "two\nlines.png", "照片/صورة.png"};
  for (const std::string& name : names) here.save("[2024]/" + name, libpng_write(noise(4, 4, 3)));
  const Ended ended = here.succeed(Arguments{"[2024]", "-o", "new/out", "--json"} + filtered);
  CHECK(here.names("new/out") == names);

  Arguments recorded;
  for (const auto& record : json_lines(ended.out)) recorded.push_back(record["output"].get<std::string>().substr(8));
  std::sort(recorded.begin(), recorded.end());
  CHECK(recorded == names);
}

TEST_CASE("lossy inputs become PNG, and rivals for a name keep their old extension") {
  const Workspace here;
  const Pixels pixels = noise(4, 4, 3);
  for (const char* name : {"a.jpg", "b.JPEG", "c.jpg", "really jpeg.png"})
    here.save(fs::path("in") / name, libjpeg_write(pixels));
  here.save("in/a.png", libpng_write(pixels));
  here.save("in/c.webp", libwebp_write(noise(4, 4, 4)));
  here.save("in/d.bmp", bmp(pixels));
  here.save("in/scan.001", libpng_write(pixels));
  here.succeed(Arguments{"in", "-o", "out"} + unchanged);
  CHECK(here.names("out") == Arguments{"a.jpg.png", "a.png", "b.png", "c.jpg.png", "c.webp.png", "d.bmp",
                                       "really jpeg.png", "scan.001.png"});
  CHECK((here.png("out/a.png") == pixels));
  CHECK(here.png("out/really jpeg.png").width == 4);

  here.succeed(Arguments{"in/a.png", "in/d.bmp", "-o", "jpegs", "--format", "jpg"} + unchanged);
  CHECK(here.names("jpegs") == Arguments{"a.jpg", "d.jpg"});
  CHECK(libjpeg_read(here.file("jpegs/d.jpg")).width == 4);
}

TEST_CASE("--keep-names keeps every name and type, and the summary offers it") {
  const Workspace here;
  const Pixels pixels = noise(4, 4, 3);
  here.save("in/a.jpg", libjpeg_write(pixels));
  here.save("in/b.webp", libwebp_write(noise(4, 4, 4)));
  here.save("in/scan.001", libpng_write(pixels));
  here.save("in/labels.csv", "a.jpg,3");
  const Arguments job = Arguments{"in", "--copy-other", "-q"} + unchanged;
  CHECK_THAT(here.succeed(job + Arguments{"-o", "renamed"}).err,
             mentions("3 names changed") && mentions("--keep-names"));

  CHECK(here.succeed(job + Arguments{"-o", "kept", "--keep-names"}).err.empty());
  CHECK(here.names("kept") == here.names("in"));
  CHECK(libjpeg_read(here.file("kept/a.jpg")).width == 4);
  CHECK(here.file("kept/b.webp").find("VP8L") != std::string::npos);
  CHECK((here.png("kept/scan.001") == pixels));

  here.succeed(job + Arguments{"-o", "coarse", "--keep-names", "--quality", "10"});
  CHECK((here.file("coarse/a.jpg") != here.file("kept/a.jpg")));
  CHECK((here.file("coarse/b.webp") == here.file("kept/b.webp")));
  here.succeed(job + Arguments{"-o", "exact", "--keep-names", "--format", "png"});
  CHECK((here.file("exact/a.jpg") == here.file("renamed/a.png")));

  here.save("in/c.gif", "GIF89a" + little(0, 8));
  CHECK_THAT(here.run(job + Arguments{"-o", "kept", "--keep-names"} + no_masks).err,
             mentions("in/c.gif: GIF cannot be written; pass --format png"));
}

TEST_CASE("two inputs of one name are refused") {
  const Workspace here;
  for (const char* name : {"x/a.png", "y/a.png"}) here.save(name, libpng_write(noise(4, 4, 3)));
  CHECK_THAT(here.refusal(2, {"x/a.png", "y/a.png", "-o", "out"}), mentions("x/a.png and y/a.png"));
  here.succeed(Arguments{"x", "y", "-o", "out"} + filtered);
  CHECK(here.names("out") == Arguments{"x/a.png", "y/a.png"});
}

TEST_CASE("other files are skipped and counted, or copied") {
  const Workspace here;
  const Files others{{"._a.jpg", big(0x00051607, 4)},
                     {"Thumbs.db", "\xD0\xCF\x11\xE0"},
                     {"a.txt", "BMW parked by a P5 sign"},
                     {"empty", ""},
                     {"labels/y.npy", npy("<i8", "2,", little(3, 16))}};
  for (const auto& [name, content] : others) here.save("in/" + name, content);
  here.save("in/a.jpg", libjpeg_write(noise(4, 4, 3)));
  CHECK_THAT(here.succeed(Arguments{"in", "-o", "bare"} + filtered).err,
             mentions("1 purified") && mentions("5 skipped"));
  CHECK(here.names("bare") == Arguments{"a.png"});

  CHECK_THAT(here.succeed(Arguments{"in", "-o", "whole", "--copy-other"} + filtered).err, mentions("5 copied"));
  Files copied = here.files("whole");
  CHECK(copied.erase("a.png") == 1);
  CHECK((copied == others));
}

TEST_CASE("one bad file does not stop the rest, and is never copied unpurified") {
  const Workspace here;
  here.save_images(4);
  here.save("in/0/cut.png", libpng_write(noise(8, 8, 3)).substr(0, 90));
  here.save("in/1/moving", "GIF89a" + little(0, 8));
  const Ended ended = here.run(Arguments{"in", "-o", "out", "--copy-other", "--json"} + filtered);
  CHECK(ended.status == 1);
  CHECK(here.names("out") == Arguments{"0/0.png", "0/2.png", "1/1.png", "1/3.png"});
  const std::string summary = ended.err.substr(ended.err.find("4 purified"));
  CHECK_THAT(summary, mentions("2 failed") && mentions("in/0/cut.png") && mentions("in/1/moving"));
  const auto records = json_lines(ended.out);
  CHECK(std::count_if(records.begin(), records.end(), [](const auto& line) { return line.contains("error"); }) == 2);
}

TEST_CASE("an output folder inside the input, and a link that loops, are not read") {
  const Workspace here;
  here.save("in/a.png", libpng_write(noise(4, 4, 3)));
  fs::create_directory_symlink(".", here / "in/again");
  for (int run = 0; run < 2; ++run) here.succeed(Arguments{"in", "-o", "in/clean"} + filtered);
  CHECK(here.names("in") == Arguments{"a.png", "clean/a.png"});
}

TEST_CASE("an image's result depends on the seed and its own name alone") {
  const Workspace here;
  for (const char* name : {"in/a.png", "in/b.png", "elsewhere/b.png"}) here.save(name, libpng_write(noise(9, 9, 3)));
  here.succeed(Arguments{"in", "-o", "both"} + filtered);
  here.succeed(Arguments{"elsewhere/b.png", "-o", "alone.png"} + filtered);
  here.succeed({"in/b.png", "-o", "reseeded.png", "--method", "iwmf", "--seed", "2"});
  CHECK((here.file("both/b.png") == here.file("alone.png")));
  CHECK((here.file("both/b.png") != here.file("both/a.png")));
  CHECK((here.file("both/b.png") != here.file("reseeded.png")));
}

}  // namespace samples
