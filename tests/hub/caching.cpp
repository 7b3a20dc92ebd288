// Which files are fetched, and where they go.

#include <future>
#include <hub/mock_hub.hpp>

using namespace mock;

TEST_CASE("a download has the layout of Hugging Face's cache") {
  Hub hub("pipeline");
  const std::set<std::string> needed = tree(fixture("pipeline"));
  hub.upload("unet/diffusion_pytorch_model.bin", "the same weights in the older format");
  hub.upload("images/sample.png", "not needed");
  const fs::path folder = fetch();
  CHECK(folder == hub.cached() / "snapshots" / hub.commit());
  CHECK(read(hub.cached() / "refs/main") == hub.commit());
  CHECK(tree(folder) == needed);
  CHECK(tree(hub.cached() / "blobs").size() == needed.size());
  for (const std::string& path : needed) CHECK(read(folder / path) == hub.file(path));
  CHECK(fs::read_symlink(folder / weights) == "../../../blobs" / hub.blob(weights).filename());
}

TEST_CASE("flat folders, shards and variants fetch what load_unet reads") {
  for (const char* name : {"old_names", "sharded", "flashpack"}) {
    const Hub hub(name);
    CHECK(tree(fetch()) == tree(fixture(name)));
  }
  const Hub hub("variants");
  CHECK_THAT(fetch_failure(), mentions(R"(the variants "bf16", "fp16")"));
  CHECK(tree(fetch("fp16")) == std::set<std::string>{"config.json", "diffusion_pytorch_model.fp16.safetensors"});
  CHECK(tree(fetch("bf16")) == tree(fixture("variants")));
}

TEST_CASE("weights are downloaded once") {
  Hub hub("pipeline");
  SECTION("by jobs that start together") {
    std::array<std::future<fs::path>, 4> jobs;
    for (auto& job : jobs) job = std::async(std::launch::async, [] { return fetch(); });
    for (auto& job : jobs) CHECK(read(job.get() / weights) == hub.file(weights));
  }
  SECTION("across commits that share them") {
    const fs::path old = fetch();
    hub.upload("scheduler/scheduler_config.json", read(fixture("scheduler_cosine.json")));
    const fs::path updated = fetch();
    CHECK(updated != old);
    CHECK(read(updated / "scheduler/scheduler_config.json") == read(fixture("scheduler_cosine.json")));
    CHECK(read(hub.cached() / "refs/main") == hub.commit());
  }
  CHECK(hub.storage.take_requests().size() == 1);
}

TEST_CASE("offline, only the cache is used") {
  Hub hub("pipeline");
  ::setenv("HF_HUB_OFFLINE", "1", 1);
  CHECK_THAT(fetch_failure(), mentions("owner/model: ") && mentions("HF_HUB_OFFLINE"));
  CHECK(hub.site.take_requests().empty());
  ::unsetenv("HF_HUB_OFFLINE");
  ::setenv("TRANSFORMERS_OFFLINE", "yes", 1);
  CHECK_THAT(fetch_failure(), mentions("TRANSFORMERS_OFFLINE"));
  ::setenv("HF_HUB_OFFLINE", "0", 1);
  const fs::path folder = fetch();
  hub.site.take_requests();
  ::setenv("HF_HUB_OFFLINE", "True", 1);
  CHECK(fetch() == folder);
  CHECK(purify::fetch_model("owner/model@" + hub.commit()) == folder);
  CHECK_THAT(fetch_failure("owner/model@v2"), mentions("HF_HUB_OFFLINE"));
  CHECK_THAT(failure([] { fetch("fp16"); }), mentions("HF_HUB_OFFLINE"));
  CHECK(hub.site.take_requests().empty());
}

TEST_CASE("the cache is where the environment says") {
  const Hub hub("old_names");
  ::unsetenv("HF_HOME");
  ::unsetenv("XDG_CACHE_HOME");
  ::setenv("HOME", hub.home.path().c_str(), 1);
  const auto cache = [&] {
    return fetch().parent_path().parent_path().parent_path().lexically_relative(hub.home.path());
  };
  CHECK(cache() == ".cache/huggingface/hub");
  ::setenv("XDG_CACHE_HOME", (hub.home.path() / "x").c_str(), 1);
  CHECK(cache() == "x/huggingface/hub");
  ::setenv("HF_HOME", "~/my models", 1);
  CHECK(cache() == "my models/hub");
  ::setenv("IWMF_TEST_PART", "$HOME", 1);
  ::setenv("HUGGINGFACE_HUB_CACHE", "$HOME/${IWMF_TEST_PART}s/$IWMF_UNSET/${HOME/$", 1);
  CHECK(cache() == "$HOMEs/$IWMF_UNSET/${HOME/$");
  ::setenv("HF_HUB_CACHE", (hub.home.path() / "here").c_str(), 1);
  CHECK(cache() == "here");
  ::setenv("HF_HUB_CACHE", hub.home.write("a file", "x").c_str(), 1);
  CHECK_THAT(fetch_failure(), mentions("cannot use the cache") && mentions("a file"));
}

TEST_CASE("the token goes to the endpoint and to no other host") {
  Hub hub("pipeline");
  hub.home.write("token", "from_login\r\n");
  const std::string token = GENERATE("from_login", "from_old_variable", "from_variable");
  if (token != "from_login") ::setenv("HUGGING_FACE_HUB_TOKEN", "from_old_variable", 1);
  if (token == "from_variable") ::setenv("HF_TOKEN", " from_variable\n", 1);
  fetch();
  for (const Request& request : hub.site.take_requests()) CHECK(request.header("Authorization") == "Bearer " + token);
  const std::vector<Request> elsewhere = hub.storage.take_requests();
  REQUIRE(elsewhere.size() == 1);
  CHECK_THAT(elsewhere[0].text, !mentions(token));

  ::setenv("HF_TOKEN", "secret\r\nsecond line", 1);
  CHECK_THAT(fetch_failure(), mentions("control character") && !mentions("secret"));

  ::setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1", 1);
  fetch();
  CHECK(hub.site.take_requests().at(0).header("Authorization").empty());
}

TEST_CASE("a timeout may be any whole number") {
  const Hub hub("pipeline");
  ::setenv("HF_HUB_ETAG_TIMEOUT", "1500000000", 1);
  ::setenv("HF_HUB_DOWNLOAD_TIMEOUT", "999999999999999999999999", 1);
  CHECK(read(fetch() / weights) == hub.file(weights));
  ::setenv("HF_HUB_DOWNLOAD_TIMEOUT", "soon", 1);
  CHECK_THAT(fetch_failure(), mentions("HF_HUB_DOWNLOAD_TIMEOUT must be a whole number of seconds, but is soon"));
}

TEST_CASE("names stay text in addresses and paths") {
  Hub hub("sharded");
  const std::string index = "diffusion_pytorch_model.safetensors.index.json";
  const std::string shard = "a b#c?d%41.safetensors";
  hub.upload(shard, "some bytes");
  hub.upload(index, Json{{"weight_map", {{"x", shard}}}}.dump());
  CHECK(read(purify::fetch_model("owner/model@refs/pr/1#x") / shard) == "some bytes");
  CHECK(hub.site.take_requests()[0].path == "/api/models/owner/model/revision/refs%2Fpr%2F1%23x");
  CHECK(read(hub.cached() / "refs/refs/pr/1#x") == hub.commit());

  hub.upload(index, Json{{"weight_map", {{"x", "../../escaped"}}}}.dump());
  CHECK_THAT(fetch_failure(), mentions("a file in the same folder"));
}

TEST_CASE("a path is not taken for a name on the Hub") {
  for (const char* name : {"google/ddpm-cifar10-32", "a/b.v1_5@v1.0", "a/b@refs/pr/1"})
    CHECK(purify::is_hub_name(name));
  for (const char* name : {"", "model", "./a", "../a", "/a", "a/", "a/b/c", "a b/c", "a--b/c", "a/b@", "a@b/c", "a/b?c",
                           "a/b@../x", "a/b@/x", "a/b@x\ny", "models/celeba_hq.ckpt", "models/face.PT"}) {
    CAPTURE(name);
    CHECK(!purify::is_hub_name(name));
  }
  const Scratch folder;
  folder.write("owner/model/config.json", "{}");
  const fs::path before = fs::current_path();
  fs::current_path(folder.path());
  CHECK(!purify::is_hub_name("owner/model"));
  fs::current_path(before);
}
