// Broken connections, wrong bytes and refusals.

#include <hub/mock_hub.hpp>

using namespace mock;

TEST_CASE("a broken download resumes where it stopped") {
  Hub hub("pipeline");
  hub.spoil_storage([](const Request&, Response& response) { response.sent = 7000; });
  CHECK(read(fetch() / weights) == hub.file(weights));
  const std::vector<Request> requests = hub.storage.take_requests();
  REQUIRE(requests.size() == hub.file(weights).size() / 7000 + 1);
  CHECK(requests[2].header("Range") == "bytes=14000-");
}

TEST_CASE("a download that gives up is resumed by the next run") {
  Hub hub("pipeline");
  hub.spoil_storage([](const Request& request, Response& response) {
    response.sent = 5000;
    if (!request.header("Range").empty()) response = {503, {}, "<html>Try later</html>"};
  });
  CHECK_THAT(fetch_failure(), mentions(weights) && mentions("503") && mentions("again to resume"));
  CHECK(read(hub.partial(weights)) == hub.file(weights).substr(0, 5000));
  CHECK(!fs::exists(hub.blob(weights)));
  hub.storage.take_requests();
  hub.spoil_storage({});

  std::size_t requests = 1;
  SECTION("as it was left") {}
  SECTION("by a server that ignores ranges") {
    hub.spoil_storage([&](const Request&, Response& response) { response = {200, {}, hub.file(weights)}; });
  }
  SECTION("or begun again if what was left is damaged") {
    io::write_file(hub.partial(weights), io::Bytes(5000));
    requests = 2;
  }
  CHECK(read(fetch() / weights) == hub.file(weights));
  const std::vector<Request> later = hub.storage.take_requests();
  REQUIRE(later.size() == requests);
  CHECK(later[0].header("Range") == "bytes=5000-");
  CHECK(!fs::exists(hub.partial(weights)));
}

TEST_CASE("a server that always restarts and breaks off is given up on") {
  Hub hub("pipeline");
  hub.spoil_storage([&](const Request&, Response& response) { response = {200, {}, hub.file(weights), 100}; });
  CHECK_THAT(fetch_failure(), mentions("the connection failed"));
  CHECK(hub.storage.take_requests().size() == 6);
}

TEST_CASE("a damaged download never stays in the cache") {
  Hub hub("pipeline");
  std::string path = weights;
  SECTION("one bit") {
    hub.spoil_storage([](const Request&, Response& response) { response.body[20000] ^= 1; });
  }
  SECTION("a web page") {
    hub.spoil_storage([](const Request&, Response& response) { response.body = "<html>Quota exceeded</html>"; });
  }
  SECTION("too many bytes") {
    hub.spoil_storage([](const Request&, Response& response) { response.body += "more"; });
  }
  SECTION("a small file") {
    path = "unet/config.json";
    hub.spoil_site([](const Request& request, Response& response) {
      if (response.status == 200 && request.path.find("unet/config.json") != std::string::npos) response.body[1] = ' ';
    });
  }
  CHECK_THAT(fetch_failure(), mentions(path) && mentions("was deleted"));
  CHECK(!fs::exists(hub.blob(path)));
  CHECK(!fs::exists(hub.partial(path)));
  CHECK(!fs::exists(hub.cached() / "refs"));
  hub.spoil_site({});
  hub.spoil_storage({});
  CHECK(read(fetch() / path) == hub.file(path));
}

TEST_CASE("a busy server is waited for, wherever it is met") {
  Hub hub("pipeline");
  const std::string place = GENERATE("/revision/", "/resolve/", "/resolve-cache/", "storage");
  const std::vector<Response> answers{{500},
                                      {408},
                                      {429, {{"RateLimit", R"("resolvers";r=0;t=172)"}, {"Retry-After", "3"}}},
                                      {503, {{"Retry-After", "30"}}},
                                      {429, {{"RateLimit", R"("api"; r=12; t=100)"}}}};
  std::size_t given = 0;
  const auto busy = [&](const Request& request, Response& response) {
    const bool here = place == "storage" || request.path.find(place) != std::string::npos;
    if (here && given < answers.size()) response = answers[given++];
  };
  place == "storage" ? hub.spoil_storage(busy) : hub.spoil_site(busy);
  CHECK(read(fetch() / weights) == hub.file(weights));
  CHECK(waits == Waits{1, 2, 173, 31, 8});
}

TEST_CASE("waiting has an end") {
  Hub hub("pipeline");
  const auto answer = [&](const Response& always) {
    hub.spoil_site([always](const Request&, Response& response) { response = always; });
  };
  SECTION("after six tries") {
    answer({502});
    CHECK_THAT(fetch_failure(), mentions("HTTP 502") && mentions("6 tries"));
    CHECK(std::exchange(waits, {}) == Waits{1, 2, 4, 8, 8});
  }
  SECTION("at once if the wait would be long") {
    answer({429, {{"Retry-After", "7200"}}});
    CHECK_THAT(fetch_failure(), mentions("a wait of at least 7200 s"));
  }
  SECTION("at once if the answer will not change") {
    answer({400});
    CHECK_THAT(fetch_failure(), mentions("HTTP 400"));
  }
  SECTION("at once if the cache has the model") {
    const fs::path folder = fetch();
    answer({429, {{"Retry-After", "60"}}});
    CHECK(fetch() == folder);
  }
  CHECK(waits.empty());
}

TEST_CASE("a mirror that gives no size on its redirect is followed, and keeps the redirect's checksum") {
  Hub hub("pipeline");
  hub.spoil_site([](const Request&, Response& response) { response.headers.erase("X-Linked-Size"); });
  CHECK(read(fetch() / weights) == hub.file(weights));
  CHECK(fs::exists(hub.blob(weights)));
}

TEST_CASE("a refusal says why, and the cache stands in if it can") {
  Hub hub("pipeline");
  CHECK_THAT(fetch_failure("owner/typo"), mentions("owner/typo: not found on disk or on the Hub"));
  const std::vector<std::pair<Response, std::string>> refusals{
      {{403, {{"X-Error-Code", "GatedRepo"}}}, "gated"},
      {{404, {{"X-Error-Code", "RevisionNotFound"}}}, "no such revision"},
      {{403}, "refuses access"},
      {{429}, "HTTP 429"},
      {{0}, "the connection failed"},
      {{200, {}, "<html>Sign in to the Wi-Fi</html>"}, "login page"},
      {{200, {}, R"({"sha": "../../x", "siblings": []})"}, "not a list of files"},
      {{302, {{"Location", "/again"}}}, "more than 10 times"},
      {{302, {{"Location", "file://" + fixture("sharded/config.json").string()}}}, "not HTTPS"}};
  for (const auto& refusal : refusals) {
    hub.spoil_site([&](const Request&, Response& response) { response = refusal.first; });
    CHECK_THAT(fetch_failure(), mentions(refusal.second));
    CHECK(fs::is_empty(hub.home.path()));
  }
  hub.spoil_site({});
  const fs::path folder = fetch();
  hub.spoil_site([](const Request&, Response& response) { response = {0}; });
  CHECK(fetch() == folder);
}

TEST_CASE("a file without a usable checksum is not downloaded") {
  Hub hub("pipeline");
  hub.spoil_site([](const Request&, Response& response) {
    if (response.status == 302) response.headers["X-Linked-ETag"] = "\"../../elsewhere\"";
  });
  CHECK_THAT(fetch_failure(), mentions("no checksum"));
  CHECK(hub.storage.take_requests().empty());
}

TEST_CASE("another kind of model is refused before its weights are fetched") {
  Hub hub("pipeline");
  hub.upload("unet/config.json", R"({"_class_name": "UNet2DConditionModel"})");
  CHECK_THAT(fetch_failure(), mentions("another kind of model") && mentions("UNet2DConditionModel"));
  hub.upload("unet/config.json", "");
  CHECK_THAT(fetch_failure(), mentions("no config.json"));
  hub.upload("model_index.json", R"({"vae": ["diffusers", "AutoencoderKL"]})");
  CHECK_THAT(fetch_failure(), mentions("latent diffusion"));
  CHECK(hub.storage.take_requests().empty());
}
