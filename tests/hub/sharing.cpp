// A cache that other programs and other users write too.

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <future>
#include <hub/mock_hub.hpp>

using namespace mock;

namespace {

void put(const fs::path& path, const std::string& bytes) {
  fs::create_directories(path.parent_path());
  io::write_file(path, io::as_bytes(bytes));
}

/// As huggingface_hub stores a file.
void store(const Hub& hub, const std::string& path) {
  put(hub.blob(path), hub.file(path));
  fs::create_directories(hub.link(path).parent_path());
  fs::create_symlink(hub.blob(path).lexically_relative(hub.link(path).parent_path()), hub.link(path));
}

}  // namespace

TEST_CASE("another program's files are used as they are") {
  Hub hub("pipeline");
  for (const std::string& path : tree(fixture("pipeline"))) store(hub, path);
  const std::string edited = hub.file("unet/config.json") + "\n\n";
  put(hub.blob("unet/config.json"), edited);
  CHECK(read(fetch() / "unet/config.json") == edited);
  CHECK(hub.site.take_requests().size() == 1);
  CHECK(!fs::exists(hub.home.path() / "hub/.locks"));
}

TEST_CASE("another program's partial download is left alone") {
  Hub hub("pipeline");
  const fs::path theirs = hub.blob(weights) += ".incomplete";
  put(theirs, "their first bytes");
  hub.spoil_storage([](const Request&, Response& response) { response.body[0] ^= 1; });
  CHECK_THAT(fetch_failure(), mentions("checksum"));
  hub.spoil_storage({});
  CHECK(read(fetch() / weights) == hub.file(weights));
  CHECK(read(theirs) == "their first bytes");
}

TEST_CASE("what is wrong in the cache is named, and stays") {
  const Hub hub("pipeline");
  SECTION("a blob that was cut") {
    put(hub.blob(weights), "cut");
    CHECK_THAT(fetch_failure(), mentions(hub.blob(weights).string() + " has 3 bytes") && mentions("delete it"));
    CHECK(read(hub.blob(weights)) == "cut");
    fs::remove(hub.blob(weights));
  }
  SECTION("a link to another disk") {
    fs::create_directories(hub.link(weights).parent_path());
    fs::create_symlink("unmounted", hub.link(weights));
    CHECK_THAT(fetch_failure(), mentions(hub.link(weights).string() + " is a link to nowhere"));
    CHECK(fs::read_symlink(hub.link(weights)) == "unmounted");
    fs::remove(hub.link(weights));
  }
  CHECK(read(fetch() / weights) == hub.file(weights));
}

TEST_CASE("a blob that was removed from under its link is fetched again") {
  const Hub hub("pipeline");
  store(hub, "unet/config.json");
  fs::remove(hub.blob("unet/config.json"));
  CHECK(read(fetch() / "unet/config.json") == hub.file("unet/config.json"));
}

TEST_CASE("a snapshot that lacks a shard is not a cached model") {
  const Hub hub("sharded");
  const std::string shard = "diffusion_pytorch_model-00002-of-00002.safetensors";
  fs::remove(fetch() / shard);
  ::setenv("HF_HUB_OFFLINE", "1", 1);
  CHECK_THAT(fetch_failure(), mentions(shard + " is missing"));
}

TEST_CASE("offline, a schedule is not assumed for a model that may have its own") {
  const bool has_scheduler = GENERATE(true, false);
  Hub hub(has_scheduler ? "pipeline" : "old_names");
  // What UNet2DModel.from_pretrained leaves.
  for (const std::string& path : tree(fixture(has_scheduler ? "pipeline" : "old_names"))) {
    if (!path.starts_with("scheduler")) store(hub, path);
  }
  put(hub.cached() / "refs/main", hub.commit());
  ::setenv("HF_HUB_OFFLINE", "1", 1);
  CHECK_THAT(fetch_failure(), mentions("scheduler_config.json: run once online"));
  put(hub.link(".gitattributes"), "as after a download of the whole repository");
  CHECK_NOTHROW(fetch());
  fs::remove(hub.link(".gitattributes"));

  ::unsetenv("HF_HUB_OFFLINE");
  const fs::path folder = fetch();
  ::setenv("HF_HUB_OFFLINE", "1", 1);
  CHECK(fetch() == folder);
  CHECK(fs::exists(folder / "scheduler/scheduler_config.json") == has_scheduler);
}

TEST_CASE("without links, the snapshot holds the files") {
  const Hub hub("pipeline");
  put(hub.blob("unet/config.json"), hub.file("unet/config.json"));
  ::setenv("HF_HUB_DISABLE_SYMLINKS", "1", 1);
  const fs::path folder = fetch();
  CHECK(tree(folder) == tree(fixture("pipeline")));
  for (const std::string& path : tree(folder)) {
    CHECK(!fs::is_symlink(folder / path));
    CHECK(read(folder / path) == hub.file(path));
  }
  CHECK(tree(hub.cached() / "blobs") == std::set{hub.blob("unet/config.json").filename().string()});
}

TEST_CASE("locks are the group's to write, and blobs follow the umask") {
  const Hub hub("pipeline");
  const mode_t before = ::umask(0027);
  fetch();
  ::umask(before);
  CHECK(fs::status(hub.lock(weights)).permissions() == fs::perms{0664});
  CHECK(fs::status(hub.blob(weights)).permissions() == fs::perms{0640});
}

TEST_CASE("a download goes on where no lock can be had") {
  Hub hub("pipeline");
  put(hub.home.path() / "hub/.locks", "not a folder");
  hub.spoil_storage([](const Request&, Response& response) { response = {503}; });
  CHECK_THAT(fetch_failure(), mentions("503"));
  hub.spoil_storage({});
  std::array<std::future<fs::path>, 3> jobs;
  for (auto& job : jobs) job = std::async(std::launch::async, [] { return fetch(); });
  for (auto& job : jobs) CHECK(read(job.get() / weights) == hub.file(weights));
  CHECK(tree(hub.cached() / "blobs").size() == tree(fixture("pipeline")).size());
}

TEST_CASE("what another program downloads under its lock is not downloaded again") {
  Hub hub("pipeline");
  put(hub.lock(weights), "");
  const int theirs = ::open(hub.lock(weights).c_str(), O_RDWR | O_CLOEXEC);
  REQUIRE(::flock(theirs, LOCK_EX) == 0);
  std::promise<void> asked;
  const std::future<void> was_asked = asked.get_future();
  hub.spoil_site([&](const Request& request, Response& response) {
    if (request.method == "HEAD" && response.status == 302) asked.set_value();
  });
  auto job = std::async(std::launch::async, [] { return fetch(); });
  was_asked.wait();
  store(hub, weights);
  if (GENERATE(false, true)) fs::remove(hub.lock(weights));
  ::close(theirs);
  CHECK(read(job.get() / weights) == hub.file(weights));
  CHECK(hub.storage.take_requests().empty());
}
