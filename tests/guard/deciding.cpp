#include <iwmf/methods/method.hpp>
#include <thread>

#include "toy_guard.hpp"

#if __has_include(<xtensor/containers/xarray.hpp>)
#include <xtensor/containers/xarray.hpp>
#else
#include <xtensor/xarray.hpp>
#endif

namespace toy {

TEST_CASE("the owner gets in, and neither an impostor nor an attack that fools the matcher does") {
  const iwmf::Guard guarded = guard();
  const std::vector<float> owner = guarded.enrol(image(500, 0));
  const iwmf::Verdict genuine = guarded.verify(image(500, 1), owner, {.seed = 1});
  CHECK((genuine.accepted && !genuine.suspected && genuine.reason().empty()));

  const iwmf::Verdict impostor = guarded.verify(image(501, 1), owner, {.seed = 1});
  CHECK((!impostor.accepted && !impostor.suspected));
  CHECK(impostor.reason() == "the purified image does not match; the raw image does not match");

  const iwmf::Verdict attack = guarded.verify(image_of(attacked(501, 500)), owner, {.seed = 1});
  CHECK(attack.raw_score > 0.99);
  CHECK((!attack.accepted && attack.suspected));
  CHECK_THAT(attack.reason(), mentions("disagree") && mentions("colour noise") && !mentions("raw image does not"));
}

TEST_CASE("a verdict is one purification and one call of the model, and its figures are cosines") {
  std::vector<iwmf::Batch<float>> seen;
  const iwmf::Guard guarded =
      guard(faces_file, [&](const iwmf::Batch<float>& images) { return matcher(seen.emplace_back(images)); });
  const iwmf::Image<float> raw = image(7, 1), purified = filter()(raw, {.seed = 3, .image_ids = {9}});
  const std::vector<float> owner = guarded.enrol(image(7, 0));
  seen.clear();
  const iwmf::Verdict verdict = guarded.verify(raw, owner, {.seed = 3, .image_ids = {9}});
  REQUIRE((seen.size() == 1 && seen[0].shape(0) == 2));
  CHECK((support::image_of(seen[0], 0) == raw && support::image_of(seen[0], 1) == purified));

  const auto before = matcher(support::batch_of(raw)), after = matcher(support::batch_of(purified));
  CHECK(support::largest_difference(owner, matcher(support::batch_of(image(7, 0)))) == 0);
  CHECK(std::abs(verdict.raw_score - cosine(before, owner)) < 1e-6);
  CHECK(std::abs(verdict.score - cosine(after, owner)) < 1e-6);
  CHECK(std::abs(verdict.agreement - cosine(before, after)) < 1e-6);
}

TEST_CASE("any one test that fails is enough to reject") {
  const iwmf::Image<float> presented = image(7, 1);
  const std::vector<float> owner = guard().enrol(image(7, 0));
  for (int failing = 0; failing < 4; ++failing) {
    iwmf::Calibration strict = iwmf::load_calibration(faces_file);
    if (failing == 0) strict.agreement_threshold = 1;
    if (failing == 1) strict.noise_threshold = 0;
    if (failing == 2) strict.verification->score_threshold = 1;
    if (failing == 3) strict.verification->raw_score_threshold = 1;
    const iwmf::Verdict v = iwmf::Guard(matcher, filter(), strict).verify(presented, owner, {.seed = 1});
    CHECK((std::vector{v.agreement_passed, v.noise_passed, v.score_passed, v.raw_score_passed} ==
           std::vector{failing != 0, failing != 1, failing != 2, failing != 3}));
    CHECK((!v.accepted && v.suspected == (failing < 2) && !v.reason().empty()));
  }
}

TEST_CASE("the noise is that of the colour, and a grey pattern has none") {
  auto colour = support::flat_image({side, side, 3}, 0.5), grey = colour;
  for (std::size_t i = 0; i < values; ++i) {
    grey.data()[i] += 0.125F * static_cast<float>(sign_of(i));
    if (i % 3 == 0) colour.data()[i] = grey.data()[i];
  }
  CHECK(guard().screen(colour).noise == 0.125);  // red is 0.25 from its neighbours, and blue 0
  CHECK(guard().screen(grey).noise == 0);
}

TEST_CASE("a batch is verified pair by pair, and a gallery is searched") {
  const iwmf::Guard guarded = guard();
  const iwmf::ModelOutputs gallery = guarded.enrol(people(70, 0));  // more than go to the model at once
  const std::vector<iwmf::Verdict> verdicts = guarded.verify(people(70, 1), gallery, {.seed = 2});
  for (const std::size_t person : {0U, 63U, 69U}) {
    const iwmf::Verdict alone = guarded.identify(image(person, 1), gallery, {.seed = 2, .image_ids = {person}});
    CHECK((alone.accepted && alone.match == person && verdicts[person].match == person));
    CHECK(alone.score == verdicts[person].score);
  }
  CHECK(!guarded.identify(image_of(attacked(900, 5)), gallery, {.seed = 2}).accepted);
  CHECK_THROWS_WITH(guarded.verify(image(0, 1), gallery), mentions("70 templates for 1 photos"));
  CHECK_THROWS_WITH(guarded.identify(image(0, 1), {nullptr, 0, width}), mentions("gallery is empty"));
}

TEST_CASE("a class comes from the purified image") {
  const iwmf::Guard guarded = guard(classes_file);
  const iwmf::Image<float> raw = image_of(attacked(1, 2));
  const auto before = matcher(support::batch_of(raw)), after = matcher(support::batch_of(filter()(raw, {.seed = 1})));
  const iwmf::Classification answer = guarded.classify(raw, {.seed = 1});
  CHECK(after(0, answer.label) == *std::max_element(after.begin(), after.end()));
  CHECK(before(0, answer.raw_label) == *std::max_element(before.begin(), before.end()));
  CHECK((answer.label != answer.raw_label && answer.suspected));
  CHECK(support::largest_difference(answer.scores, after) == 0);
  CHECK(!guarded.classify(image(500, 0), {.seed = 1}).suspected);
  CHECK_THROWS_WITH(guarded.verify(raw, guarded.enrol(raw)), mentions("calibrate on pairs"));
  CHECK_THROWS_WITH(guard().classify(raw), mentions("single photos"));
}

TEST_CASE("screening uses an image that is purified already, unless it must be resized") {
  const iwmf::Guard guarded = guard();
  const iwmf::Image<float> raw = image(3, 1), large = iwmf::resize(raw, {50, 40});
  CHECK(guarded.screen(raw, filter()(raw, {.seed = 5})).agreement == guarded.screen(raw, {.seed = 5}).agreement);
  CHECK(guarded.screen(raw, raw).agreement > 0.99999);
  CHECK(guarded.screen(large, large, {.seed = 5}).agreement ==
        guarded.screen(iwmf::resize(large, {side, side}), {.seed = 5}).agreement);
  CHECK_THROWS_WITH(guarded.screen(raw, large), mentions("purified it is 50 x 40 x 3"));
}

TEST_CASE("a guard purifies at the model's size alone, whatever scales its purifier covers") {
  const auto method = iwmf::make_method({.method = "iwmf", .preset = "paper", .settings = {{"size", "16"}}});
  const iwmf::Guard scaled(matcher, method, iwmf::load_calibration(faces_file));
  const iwmf::Image<float> raw = image(3, 1);
  const double expected = guard().screen(raw, {.seed = 5}).agreement;
  CHECK(scaled.screen(raw, {.seed = 5}).agreement == expected);
  CHECK(scaled.screen(raw, method.purifier(raw), {.seed = 5}).agreement == expected);
}

TEST_CASE("a fault is thrown, and never becomes a verdict") {
  using Outputs = xt::xarray<float>;
  std::function<void(Outputs&)> spoil = [](Outputs& /*outputs*/) {};
  const iwmf::Guard guarded = guard(faces_file, [&](const iwmf::Batch<float>& images) {
    Outputs outputs = matcher(images);
    spoil(outputs);
    return outputs;
  });
  const iwmf::Image<float> presented = image(7, 1);
  const std::vector<float> owner = guarded.enrol(image(7, 0));
  const float nan = std::nanf(""), infinity = std::numeric_limits<float>::infinity();

  for (const float bad : {nan, infinity, 0.0F}) {
    CHECK_THROWS_WITH(guarded.verify(presented, std::vector(width, bad)), mentions("template 0 holds"));
  }
  CHECK_THROWS_WITH(guarded.verify(presented, std::vector(width + 1, 1.0F)), mentions("49 values"));
  iwmf::Image<float> large = iwmf::resize(presented, {64, 64});
  for (const float bad : {nan, 1.5F}) {
    large(9, 9, 1) = bad;
    CHECK_THROWS_WITH(guarded.verify(large, owner), mentions("row 9, column 9"));
  }
  CHECK_THROWS_WITH(guarded.verify(iwmf::Image<float>::from_shape({0, 4, 3}), owner), mentions("empty"));
  CHECK_THROWS_WITH(iwmf::Guard(matcher, filter()).verify(presented, owner), mentions("no calibration"));

  const std::vector<std::pair<decltype(spoil), std::string>> faults{
      {[&](Outputs& outputs) { outputs(0, 5) = nan; }, "NaN"},
      {[&](Outputs& outputs) { outputs(1, 47) = -infinity; }, "infinity"},
      {[](Outputs& outputs) { std::fill_n(&outputs(1, 0), width, 0.0F); }, "only zeros"},
      {[](Outputs& outputs) { outputs.reshape({2 * width}); }, "returned 96 for 2 x 32"},
      {[](Outputs& outputs) {
         outputs.reshape({width, std::size_t{2}});
       },
       "returned 48 x 2 for"},
      {[](Outputs& outputs) {
         outputs = iwmf::ModelOutputs{{1, 2, 3, 4, 5}, {1, 2, 3, 4, 5}};
       },
       "5 values"},
      {[](Outputs& /*outputs*/) { throw std::runtime_error("its own"); }, "its own"}};
  for (const auto& [fault, cause] : faults) {
    spoil = fault;
    CHECK_THROWS_WITH(guarded.verify(presented, owner), mentions(cause));
  }
}

TEST_CASE("threads share a guard") {
  const iwmf::Guard guarded = guard();
  const auto agreement = [&] { return guarded.screen(people(5, 1), {.seed = 1}).back().agreement; };
  std::vector<double> found(3);
  std::vector<std::thread> threads;
  threads.reserve(found.size());
  for (double& own : found) threads.emplace_back([&] { own = agreement(); });
  for (std::thread& thread : threads) thread.join();
  CHECK(found == std::vector(3, agreement()));
}

}  // namespace toy
