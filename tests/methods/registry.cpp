// Purifiers by name, against the classes that the names stand for.

#include <iwmf/io/method_json.hpp>
#include <iwmf/iwmf.hpp>
#include <support/catch.hpp>
#include <support/gaussian.hpp>
#include <support/values.hpp>

namespace {

const iwmf::AnyNetwork<float> network = support::GaussianNetwork<float>{};

template <class P>
bool same(const iwmf::AnyPurifier<float>& named, const P& direct) {
  const auto image = support::random_image({9, 7, 3});
  return support::largest_difference(named(image, {.seed = 4}), direct(image, {.seed = 4})) == 0;
}

std::string record_of(const iwmf::MethodRequest& request) {
  return iwmf::settings_json(iwmf::make_method(request, network)).dump();
}

template <class Call>
std::optional<iwmf::ErrorKind> kind_of(const Call& call) {
  try {
    call();
  } catch (const iwmf::Error& error) {
    return error.kind();
  }
  return std::nullopt;
}

}  // namespace

TEST_CASE("a name, a preset and settings give the purifier that its class gives") {
  auto strong = iwmf::IwmfDiffSettings::strong();
  strong.sigma = 0.1;
  CHECK(same(iwmf::make_purifier("iwmf-diff", "strong", {{"sigma", "0.1"}}, network), iwmf::IwmfDiff(network, strong)));
  CHECK(same(iwmf::make_purifier("", "", {{"draws", "2"}}, network), iwmf::IwmfDiff(network, {.draws = 2})));
  CHECK(same(iwmf::make_purifier("iwmf", "", {{"s", "9"}, {"window", "2"}, {"positions", "shared"}}),
             iwmf::Iwmf({.window = 2, .positions = iwmf::WindowPositions::shared})));
  CHECK(same(iwmf::make_purifier("ddim", "paper", {{"timesteps", "80,40"}, {"clip", "true"}}, network),
             iwmf::DdimPurifier(network, {.clip = true, .timesteps = {80, 40}})));
  CHECK(same(iwmf::make_purifier("iwmf,one-shot", "", {{"draws", "2"}}, network),
             iwmf::MeanOfDraws(iwmf::Chain(iwmf::Iwmf(), iwmf::OneShot(network)), 2)));
}

TEST_CASE("the record of any method and preset makes the same purifier from another preset") {
  for (const iwmf::MethodInfo& info : iwmf::methods()) {
    if (info.need == iwmf::ModelNeed::folder) continue;
    for (const std::string_view preset : iwmf::preset_names) {
      INFO(info.name << ' ' << preset);
      const iwmf::Method<float> method = iwmf::make_method({info.name, std::string(preset)}, network);
      iwmf::SettingTexts texts;
      for (const auto& [name, value] : method.stages.at(0).settings)
        texts.emplace_back(name, iwmf::setting_text(value));
      CHECK(same(iwmf::make_purifier(info.name, preset == "paper" ? "strong" : "paper", texts, network),
                 method.purifier));
    }
  }
}

TEST_CASE("the record holds what is in force, and nothing else") {
  CHECK(record_of({"ddpm", "paper", {{"timesteps", "9,4"}}}) ==
        R"({"rounds":1,"clip":false,"timesteps":[9,4],"variance":"fixed_small","multiscale":false})");
  CHECK(record_of({"diffpure", "strong", {{"strength", "0.003"}}}) ==
        R"({"strength":0.003,"steps":3,"rounds":1,"variant":"sde","multiscale":true})");
  CHECK(record_of({"one-shot,one-shot", "paper", {{"draws", "5"}, {"size", "9"}}}) ==
        R"({"stages":[{"sigma":0.25,"size":9},{"sigma":0.25,"size":9}],"draws":5})");
}

TEST_CASE("a wrong request is refused before any model is opened, and the message says what would do") {
  const std::vector<std::pair<iwmf::MethodRequest, std::string>> mistakes{
      {{"blur"}, "method must be iwmf-diff, iwmf,"},
      {{"iwmf,"}, "but is ''"},
      {{"", "weak"}, "preset must be balanced, strong, fast or paper, but is 'weak'"},
      {{"iwmf", "", {{"sigma", "1"}}},
       "sigma is not used by method iwmf, which takes lambda, window, positions, size or"},
      {{"", "", {{"", "1"}}}, "is not used"},
      {{"", "", {{"sigma", "0,1"}}}, "sigma must be a number, but is '0,1'"},
      {{"", "", {{"sigma", "nan"}}}, "must be a number"},
      {{"", "", {{"sigma", ""}}}, "must be a number"},
      {{"", "", {{"window", "2.5"}}}, "window must be a whole number"},
      {{"", "", {{"draws", "99999999999"}}}, "draws must be between 1 and 10000000"},
      {{"", "", {{"positions", "both"}}}, "per-channel or shared"},
      {{"ddim", "", {{"clip", "1"}}}, "true or false"},
      {{"ddim", "", {{"timesteps", "9,,4"}}}, "whole numbers with commas"},
      {{"ddim", "", {{"timesteps", "9,4"}, {"steps", "2"}}}, "steps cannot go with timesteps"},
      {{"", "", {{"size", "112"}, {"multiscale", "true"}}}, "multiscale cannot go with size"},
      {{"", "", {{"size", "0"}}}, "size must be between 1 and"},
      {{"pin", "", {{"keep", "3"}}}, "keep needs agent top"}};
  for (const auto& mistake : mistakes) {
    CHECK_THROWS_WITH(iwmf::check_request(mistake.first), mentions(mistake.second));
    CHECK(kind_of([&] { iwmf::make_method(mistake.first); }) == iwmf::ErrorKind::bad_setting);
  }
  CHECK_THROWS_WITH(iwmf::make_purifier("iwmf-diff"), mentions("iwmf::builtin_network()"));
}

TEST_CASE("a chain opens its network once, and only if a stage has one") {
  int opened = 0;
  iwmf::Models<float> models;
  models.network = [&] { return ++opened, network; };
  iwmf::make_method({"iwmf"}, models);
  CHECK(opened == 0);
  iwmf::make_method({"ddim,iwmf,ddpm"}, models);
  CHECK(opened == 1);
  CHECK(iwmf::check_request({"iwmf"}) == iwmf::ModelNeed::none);
  CHECK(iwmf::check_request({"pin,ddim"}) == iwmf::ModelNeed::folder);
}

TEST_CASE("an error's kind says who is at fault") {
  using enum iwmf::ErrorKind;
  const auto image = support::random_image({4, 4, 3});
  const auto run = [&](const iwmf::AnyNetwork<float>& with, const iwmf::Image<float>& on,
                       const iwmf::RunOptions& options) {
    return kind_of([&] { iwmf::make_purifier("one-shot", "", {}, with)(on, options); });
  };
  const auto broken = iwmf::make_network([](iwmf::Batch<float> x, int) { return x.fill(std::nanf("")), x; });
  CHECK(run(network, support::flat_image({4, 4, 3}, 255), {}) == bad_input);
  CHECK(run(broken, image, {}) == bad_model);
  CHECK(run(network, image, {.image_ids = {1, 2}}) == bad_setting);
  CHECK(run(network, image, {.stop = [] { return true; }}) == stopped);
  CHECK(kind_of([] { iwmf::make_purifier("ddim", "", {{"strength", "0"}}, network); }) == bad_setting);
}

TEST_CASE("without noise to remove, the network is not called") {
  const auto never = iwmf::make_network(
      [](const iwmf::Batch<float>&, int) -> iwmf::Batch<float> { throw std::logic_error("the network was called"); });
  const iwmf::SettingTexts no_noise{{"sigma_y", "0"}};
  const iwmf::AnyPurifier<float> filter = iwmf::make_purifier("iwmf-diff", "paper", no_noise, never);
  CHECK(same(filter, iwmf::Iwmf({0.25, 3, iwmf::WindowPositions::shared})));
  CHECK(filter.network_calls({9, 7}) == 0);
  for (const char* method : {"ddrm", "one-shot"}) {
    const iwmf::AnyPurifier<float> unchanged = iwmf::make_purifier(method, "", no_noise, never);
    CHECK(same(unchanged, iwmf::Iwmf({.lambda = 0})));
    CHECK(unchanged.network_calls({9, 7}) == 0);
  }
}

TEST_CASE("without a strength a walking purifier is balanced on any schedule, and with one it takes every timestep") {
  const auto cosine =
      iwmf::make_network([](const iwmf::Batch<float>& x, int) { return x; }, {iwmf::Schedule::cosine()});
  for (const auto& one : {network, cosine}) {
    CHECK(same(iwmf::make_purifier("diffpure", "", {}, one), iwmf::DiffPure(one)));
    CHECK(same(iwmf::make_purifier("diffpure", "", {}, one), iwmf::DiffPure(one, {})));
    CHECK(same(iwmf::make_purifier("ddpm", "", {}, one), iwmf::DdpmPurifier(one, {})));
    CHECK(same(iwmf::make_purifier("ddim", "", {{"steps", "3"}}, one), iwmf::DdimPurifier(one, {.steps = 3})));
  }
  CHECK(iwmf::DiffPure(network, {.strength = 0.1}).network_calls({8, 8}) == 100);
}

TEST_CASE("every method covers the scales down to 224 or takes a size, but the paper's preset has one scale") {
  using Sizes = std::vector<iwmf::Size>;
  for (const char* method : {"iwmf-diff", "iwmf", "diffpure", "ddrm", "ddim", "ddpm", "one-shot", "iwmf,ddim"}) {
    INFO(method);
    const auto scales = [&](const char* preset, const iwmf::SettingTexts& settings) {
      return iwmf::make_purifier(method, preset, settings, network).scales({448, 600});
    };
    for (const char* preset : {"balanced", "strong", "fast"})
      CHECK(scales(preset, {{"draws", "2"}}) == Sizes{{448, 600}, {224, 300}});
    CHECK(scales("paper", {}) == Sizes{{448, 600}});
    CHECK(scales("", {{"multiscale", "false"}}) == Sizes{{448, 600}});
    CHECK(scales("paper", {{"size", "112"}}) == Sizes{{112, 150}});
  }
}

TEST_CASE("the fast preset makes one network call, or none") {
  for (const iwmf::MethodInfo& method : iwmf::methods()) {
    if (method.need == iwmf::ModelNeed::folder) continue;
    INFO(method.name);
    CHECK(iwmf::make_purifier(method.name, "fast", {}, network).network_calls({8, 8}) ==
          (method.need == iwmf::ModelNeed::network ? 1 : 0));
  }
}
