// --json, --compare and the progress bar.

#include <set>

#include "purify/console/progress_bar.hpp"
#include "purify/workspace.hpp"

namespace samples {

TEST_CASE("--json records what was done, and its seed repeats it") {
  const Workspace here;
  here.save("a.png", libpng_write(ramps(16, 16, 3)));
  const Arguments job{"a.png", "--json", "--preset", "paper", "--lambda_0", "0.5"};
  const auto records = json_lines(here.succeed(job + Arguments{"-o", "b.png"}).out);
  REQUIRE(records.size() == 1);
  const nlohmann::json& record = records[0];
  CHECK(record["input"].get<std::string>() == "a.png");
  CHECK(record["output"].get<std::string>() == "b.png");
  CHECK(record["method"].get<std::string>() == "iwmf-diff");
  CHECK(record["settings"]["lambda"].get<double>() == 0.5);
  CHECK(record["settings"]["sigma"].get<double>() == 0.15);
  CHECK((record["network_calls"] == 2 || record["network_calls"] == 3));
  CHECK(record["seconds"].get<double>() > 0);
  CHECK(std::abs(record["psnr"].get<double>() - psnr(here.png("a.png"), here.png("b.png"))) < 0.2);  // before rounding

  here.succeed(job + Arguments{"-o", "again.png", "--seed", record["seed"].dump()});
  here.succeed(job + Arguments{"-o", "fresh.png"});
  CHECK((here.file("again.png") == here.file("b.png")));
  CHECK((here.file("fresh.png") != here.file("b.png")));
}

TEST_CASE("every method, and a chain, writes an image of its own") {
  const Workspace here;
  here.save("a.png", libpng_write(ramps(8, 8, 3)));
  std::set<std::string> results{here.file("a.png")};
  for (const std::string method : {"iwmf-diff", "iwmf", "diffpure", "ddrm", "ddim", "ddpm", "one-shot", "iwmf,ddim"}) {
    CAPTURE(method);
    const Ended ended = here.succeed({"a.png", "-o", "b.png", "--seed", "1", "--json", "--method", method});
    CHECK(json_lines(ended.out).at(0)["method"].get<std::string>() == method);
    CHECK(psnr(here.png("b.png"), ramps(8, 8, 3)) > 18);
    CHECK(results.insert(here.file("b.png")).second);
  }
}

#ifdef __linux__
TEST_CASE("a name that is not UTF-8 still gives valid JSON") {
  const Workspace here;
  here.save("in/caf\xE9.png", libpng_write(noise(4, 4, 3)));
  const Ended ended = here.succeed(Arguments{"in", "-o", "out", "--json"} + filtered);
  CHECK(json_lines(ended.out).at(0)["input"].get<std::string>() == "in/caf\\xe9.png");
  CHECK(here.names("out") == Arguments{"caf\xE9.png"});
}
#endif

TEST_CASE("--compare has the input on the left and the output on the right") {
  const Workspace here;
  const Pixels before = noise(6, 10, 3);
  here.save("a.png", libpng_write(before));
  here.succeed(Arguments{"a.png", "-o", "b.png", "--compare", "both.png"} + filtered);
  const Pixels both = here.png("both.png");
  const auto panel = [&](std::size_t left) {
    Pixels part{6, 10, 3};
    for (std::size_t i = 0; i < before.values.size(); ++i)
      part.values.push_back(both.at(i / 30, left + i / 3 % 10, i % 3));
    return part;
  };
  CHECK((panel(0) == before));
  CHECK((panel(both.width - 10) == here.png("b.png")));
}

TEST_CASE("a model that shrinks images says so once, even under --quiet") {
  const Workspace here;
  for (const char* name : {"in/a.png", "in/b.png"}) here.save(name, libpng_write(ramps(8, 24, 3)));
  here.save("small.png", libpng_write(ramps(8, 8, 3)));
  const std::string model = IWMF_TEST_DATA "/../released/0.1.0/stored/unet";
  const Arguments job{"-o", "out/", "-q", "--method", "one-shot", "--model", model};
  const std::string warning = here.succeed(job + Arguments{"in", "--model-size", "8"}).err;
  CHECK_THAT(warning, mentions("fixed at 8 x 8") && mentions("(24 x 8)") && mentions("--any-size"));
  CHECK(std::count(warning.begin(), warning.end(), '\n') == 1);
  CHECK(here.succeed(job + Arguments{"small.png", "--model-size", "8"}).err.empty());
  CHECK(here.succeed(job + Arguments{"in", "--model-size", "8", "--max-size", "8"}).err.empty());
  CHECK(here.succeed(job + Arguments{"in", "--any-size"}).err.empty());
}

TEST_CASE("the summary says which scales were covered") {
  const Workspace here;
  here.save("in/a.png", libpng_write(ramps(448, 500, 3)));
  const Ended ended = here.succeed(Arguments{"in/a.png", "-o", "a.png", "--json"} + filtered);
  CHECK_THAT(ended.err, mentions("shorter sides of 448 down to 224 pixels") && mentions("give --size"));
  CHECK(json_lines(ended.out).at(0)["scales"] == nlohmann::json::array({448, 224}));
  CHECK_THAT(here.succeed(Arguments{"in", "-o", "out", "--size", "200"} + filtered).err,
             mentions("shorter sides of 200 pixels\n"));
}

TEST_CASE("the progress bar gives the rate and the time left") {
  CHECK(purify::progress_text(50, 200, 25) == "[#####...............] 25%  50/200  2.0 files/s  1:15 left");
  CHECK(purify::progress_text(0.5, 1, 3700) == "[##########..........] 50%  0/1  7400.0 s/file  1:01:40 left");
}

TEST_CASE("the progress bar is drawn on a terminal, and nowhere else") {
  const Workspace here;
  here.save_images(3);
  const Arguments job = Arguments{"in", "-o", "out"} + filtered;
  CHECK(here.succeed(job).err.find('\r') == std::string::npos);
  CHECK(here.succeed(job + Arguments{"--quiet"}).err.empty());

  const int screen = posix_openpt(O_RDWR | O_NOCTTY);
  REQUIRE((screen >= 0 && grantpt(screen) == 0 && unlockpt(screen) == 0));
  const int terminal = open(ptsname(screen), O_WRONLY | O_NOCTTY);
  here.succeed(job, [&] { dup2(terminal, STDERR_FILENO); });
  close(terminal);
  std::string shown;
  for (char letter = 0; read(screen, &letter, 1) == 1;) shown += letter;
  close(screen);
  CHECK_THAT(shown, mentions("\r[") && mentions("/3  ") && mentions(" left") && mentions("3 purified"));
}

}  // namespace samples
