// Jobs that are stopped, and outputs that cannot be written.

#include <sys/file.h>
#include <sys/stat.h>
#ifdef __linux__
#include <linux/capability.h>
#include <sys/prctl.h>
#endif

#include "purify/job/output.hpp"
#include "purify/workspace.hpp"

namespace samples {

TEST_CASE("after Ctrl-C or a kill, --skip-existing finishes the job") {
  const int signal = GENERATE(SIGINT, SIGTERM, SIGKILL);
  const Workspace here;
  const std::string png = libpng_write(noise(8, 8, 3));
  for (const char* name : {"a.png", "c.png"}) here.save(name, png);
  const Arguments job = Arguments{"a.png", "b.png", "c.png", "--threads", "1"} + filtered;

  // The second input is a pipe, which holds the job at a known point.
  REQUIRE(mkfifo((here / "b.png").c_str(), 0600) == 0);
  const Process process = here.start(job + Arguments{"-o", "out"});
  std::ofstream pipe(here / "b.png");
  process.send(signal);
  pipe.close();
  const Ended stopped = process.wait();
  CHECK(stopped.signal == signal);
  if (signal != SIGKILL) CHECK_THAT(stopped.err, mentions("--skip-existing"));
  CHECK(here.names("out") == Arguments{"a.png"});

  fs::remove(here / "b.png");
  here.save("b.png", png);
  const Ended resumed = here.succeed(job + Arguments{"-o", "out", "--skip-existing"});
  CHECK_THAT(resumed.err, mentions("2 purified") && mentions("1 already there"));
  here.succeed(job + Arguments{"-o", "whole"});
  CHECK((here.files("out") == here.files("whole")));
}

TEST_CASE("a write that fails part-way keeps the old output, and leaves nothing else") {
  const Workspace here;
  here.save("in/large.png", libpng_write(noise(64, 64, 3)));
  here.save("in/small.png", libpng_write(noise(4, 4, 3)));
  here.save("out/large.png", "old");
  const Ended ended = here.run(Arguments{"in", "-o", "out"} + filtered, [] {
    const rlimit limit{4096, 4096};
    setrlimit(RLIMIT_FSIZE, &limit);
  });
  CHECK(ended.status == 1);
  CHECK_THAT(ended.err, mentions("out/large.png: cannot write"));
  CHECK(here.names("out") == Arguments{"large.png", "small.png"});
  CHECK(here.file("out/large.png") == "old");
}

TEST_CASE("runs that write the same outputs at once each leave whole files") {
  const Workspace here;
  here.save("in/a.ppm", pnm(noise(64, 64, 3)));
  here.save("in/labels.txt", std::string(20'000'000, 'x'));  // NOLINT(bugprone-string-constructor): meant
  const Arguments job = Arguments{"in", "-o", "out", "--copy-other", "--compare", "both.ppm"} + unchanged;
  const std::array runs{here.start(job), here.start(job), here.start(job), here.start(job)};
  for (const Process& run : runs) {
    CHECK(run.wait().status == 0);
    CHECK((here.file("out/labels.txt") == here.file("in/labels.txt")));
  }
  here.succeed(Arguments{"in", "-o", "alone", "--copy-other", "--compare", "alone.ppm"} + unchanged);
  CHECK((here.files("out") == here.files("alone")));
  CHECK((here.file("both.ppm") == here.file("alone.ppm")));
}

TEST_CASE("a resumed job clears what a killed one left, but not a live run's file") {
  const Workspace here;
  here.save("in/a", libpng_write(noise(4, 4, 3)));
  here.save("out/a", "finished by another run");
  const std::string prefix = purify::join("out/.iwmf-", std::hex, purify::tag_of("a"));
  for (const char* end : {"00000001.tmp", "00000002.tmp"}) here.save(prefix + end, "half");
  const int live = open((here / (prefix + "00000002.tmp")).c_str(), O_WRONLY | O_CLOEXEC);
  REQUIRE(flock(live, LOCK_EX) == 0);
  const Arguments job = Arguments{"in", "-o", "out", "--keep-names", "--skip-existing"} + filtered;
  here.succeed(job);
  CHECK(here.names("out") == Arguments{prefix.substr(4) + "00000002.tmp", "a"});
  close(live);
  here.succeed(job);
  CHECK(here.names("out") == Arguments{"a"});
}

#ifdef __linux__
/// Root may otherwise read and write anything.
static void obey_permissions() {
  for (const int power : {CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH}) prctl(PR_CAPBSET_DROP, power, 0, 0, 0);
}

TEST_CASE("a folder that cannot be written, or read, is an error") {
  const Workspace here;
  here.save_images(2);
  fs::create_directories(here / "out/0");
  fs::permissions(here / "out/0", fs::perms::owner_read | fs::perms::owner_exec);
  fs::permissions(here / "in/1", fs::perms::none);
  const Ended ended = here.run(Arguments{"in", "-o", "out"} + filtered, obey_permissions);
  fs::permissions(here / "in/1", fs::perms::owner_all);
  CHECK(ended.status == 1);
  CHECK_THAT(ended.err, mentions("out/0/0.png: cannot write the file: Permission denied") &&
                            mentions("in/1: cannot read the folder: Permission denied"));
}

TEST_CASE("a full disk is an error, for an image and for the JSON") {
  const Workspace here;
  here.save("a.png", libpng_write(noise(4, 4, 3)));
  CHECK_THAT(here.refusal(1, Arguments{"a.png", "-o", "/dev/full"} + filtered), mentions("No space left"));
  const Ended ended = here.run(Arguments{"a.png", "-o", "b.png", "--json"} + filtered,
                               [] { dup2(open("/dev/full", O_WRONLY), STDOUT_FILENO); });
  CHECK(ended.status == 1);
  CHECK_THAT(ended.err, mentions("standard output"));
}
#endif

}  // namespace samples
