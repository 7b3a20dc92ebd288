// Photos that cannot be matched, searches of large galleries, and calibrations that would be of no use.

#include "toy_guard.hpp"

namespace toy {
namespace {

using Pictures = std::vector<iwmf::Image<float>>;

Pictures shots(std::size_t count, std::size_t shot) {
  Pictures all;
  for (std::size_t person = 0; person < count; ++person) all.push_back(image(person, shot));
  return all;
}

iwmf::Image<float> scaled(iwmf::Image<float> photo, float gain, float offset = 0) {
  for (float& value : photo.storage()) value = gain * value + offset;
  return photo;
}

iwmf::Calibration calibration_of(const Pictures& enrolled, const Pictures& genuine,
                                 const iwmf::GuardedModel& model = matcher) {
  return iwmf::Guard(model, filter()).calibrated(enrolled, genuine, {}, {.seed = 1}).calibration();
}

}  // namespace

TEST_CASE("an unusable photo is not enrolled, and is not accepted even against its own template") {
  const iwmf::Image<float> good = image(500, 0);
  const auto [photo, cause] = GENERATE_COPY(table<iwmf::Image<float>, std::string>(
      {{support::flat_image({side, side, 3}, 0.1), "blank or too dark"},
       {scaled(good, 0.02F), "blank or too dark"},
       {iwmf::resize(good, {2, 2}), "blurred or too small"},
       {iwmf::resize(good, {48, 64}), "not cropped"},
       {scaled(good, 0.3F), "too poor for the model"}}));  // this matcher sees little but the darkness
  CHECK_THROWS_WITH(calibrated().enrol(photo), mentions(cause));
  CHECK_THROWS_WITH(calibrated().enrol(Pictures{good, photo, photo}), mentions("2 of the") && mentions("image 2: "));

  const iwmf::Verdict verdict =
      calibrated().verify(photo, iwmf::Guard({matcher, iwmf::Size{side, side}}, filter()).enrol(photo));
  CHECK((verdict.raw_score > 0.999 && verdict.retake && !verdict.accepted));
  CHECK_THAT(verdict.reason(), mentions(cause));
  CHECK(calibrated().screen(photo).retake_reason == verdict.retake_reason);
}

TEST_CASE("usable photos seldom get a retake, and one does not hide an attack") {
  std::size_t retakes = 0;
  const iwmf::Photos others(400, [](std::size_t person) { return image(1000 + person, 1); });
  for (const iwmf::Screening& found : calibrated().screen(others)) retakes += found.retake ? 1 : 0;
  CHECK(retakes <= 4);
  const iwmf::Screening both = calibrated().screen(scaled(image_of(attacked(501, 500)), 0.7F));
  CHECK((both.retake && both.suspected));
}

TEST_CASE("contrast and sharpness have their closed forms") {
  // The second difference of a wave of frequency w, at lag k, is 2 (1 - cos wk) times the wave.
  auto wave = support::flat_image({42, 42, 3}, 0);
  constexpr double w = 2 * std::numbers::pi / 6;
  for (std::size_t i = 0; i < wave.size(); ++i) {
    wave.data()[i] = static_cast<float>(0.5 + 0.2 * std::sin(w * static_cast<double>(i / 3 % 42)));
  }
  const auto quality = iwmf::detail::guard::quality_of({wave.data(), wave.size()}, {42, 42}, {30, 60});
  CHECK(quality.aspect == 2);
  CHECK(std::abs(quality.contrast - 0.2 / std::sqrt(2)) < 1e-5);
  CHECK(std::abs(quality.sharpness - (1 - std::cos(w)) / (1 - std::cos(3 * w))) < 1e-5);
}

TEST_CASE("strangers whose photos are a little spoilt alike match each other, and are still rejected") {
  const iwmf::Guard plain(matcher, filter());
  const auto& thresholds = *calibrated().calibration().verification;
  std::size_t matching = 0, accepted = 0;
  for (std::size_t person = 1000; person < 1300; ++person) {
    const iwmf::Verdict verdict = calibrated().verify(
        scaled(image(person, 1), 1, -0.09F), plain.enrol(scaled(image(person + 1000, 0), 1, -0.09F)), {.seed = 1});
    matching += !verdict.retake && verdict.score_passed && verdict.raw_score > thresholds.raw_score_threshold ? 1 : 0;
    accepted += verdict.accepted ? 1 : 0;
  }
  CHECK(matching > 6);
  CHECK(accepted <= 1);
}

TEST_CASE("a search of a large gallery lets in no more strangers than one comparison") {
  const iwmf::ModelOutputs gallery = iwmf::Guard(matcher, filter()).enrol(people(1000, 0));
  const iwmf::Photos strangers(500, [](std::size_t person) { return image(5000 + person, 1); });
  const double one_to_one = calibrated().calibration().verification->raw_score_threshold;
  std::size_t matching = 0, accepted = 0;
  for (const iwmf::Verdict& verdict : calibrated().identify(strangers, gallery, {.seed = 1})) {
    matching += verdict.score_passed && verdict.raw_score > one_to_one ? 1 : 0;
    accepted += verdict.accepted ? 1 : 0;
  }
  CHECK(matching > 50);
  CHECK(accepted <= 1);
  const iwmf::Verdict member = calibrated().identify(image(777, 1), gallery, {.seed = 1});
  CHECK((member.accepted && member.match == 777));
}

TEST_CASE("a few bad photos are left out and named, and move no threshold") {
  Pictures enrolled = shots(200, 0), genuine = shots(200, 1);
  genuine[0] = support::random_image({side, side, 3});
  enrolled[30] = support::flat_image({side, side, 3}, 0);
  genuine[40] = enrolled[40];
  std::swap(genuine[50], genuine[60]);
  enrolled[90] = image(70, 2), genuine[90] = image(70, 3);
  const iwmf::Calibration found = calibration_of(enrolled, genuine), &clean = calibrated().calibration();
  CHECK(clean.left_out.empty());
  REQUIRE(found.left_out.size() == 6);
  const std::map<std::size_t, std::string> causes{{0, "far more"},   {30, "blank"},     {40, "the same one"},
                                                  {50, "one order"}, {60, "one order"}, {90, "more than once"}};
  for (const auto& [index, cause] : causes) CHECK_THAT(found.left_out.at(index), mentions(cause));
  CHECK(found.photos == 388);
  CHECK(std::abs(found.agreement_threshold - clean.agreement_threshold) < 0.005);
  CHECK(std::abs(found.verification->score_threshold - clean.verification->score_threshold) < 0.02);

  const iwmf::Calibration single =
      iwmf::Guard(matcher, filter()).calibrated(genuine, {.noise_test = true}, {.seed = 1}).calibration();
  CHECK((single.left_out.size() == 1 && single.left_out.contains(0)));
}

TEST_CASE("a calibration that would be of no use is an error that names the cause") {
  const Pictures enrolled = shots(200, 0), genuine = shots(200, 1);
  Pictures changed = genuine;
  std::rotate(changed.begin() + 150, changed.begin() + 151, changed.end());  // as if a file were misnamed
  CHECK_THROWS_WITH(calibration_of(enrolled, changed), mentions("50 of 200 people") && mentions("one order"));
  CHECK_THROWS_WITH(calibration_of(enrolled, enrolled), mentions("the same one"));

  for (std::size_t i = 0; i < 200; ++i) changed[i] = image(1000 + i, 1);
  CHECK_THROWS_WITH(calibration_of(enrolled, changed), mentions("would reject") && mentions("the same people"));

  Pictures repeated;
  for (std::size_t i = 0; i < 200; ++i) repeated.push_back(image(i / 7, 2 * i)), changed[i] = image(i / 7, 2 * i + 1);
  CHECK_THROWS_WITH(calibration_of(repeated, changed), mentions("more than once"));

  const auto in_wrong_units = [](iwmf::Batch<float> images) {
    for (float& value : images.storage()) value /= 255;
    return matcher(images);
  };
  CHECK_THROWS_WITH(calibration_of(enrolled, genuine, in_wrong_units), mentions("scale of 255"));
  CHECK_THROWS_WITH(iwmf::Guard(in_wrong_units, filter()).calibrated(enrolled, {.embeddings = true}),
                    mentions("scale of 255"));
  CHECK_THROWS_WITH(iwmf::Guard(matcher, filter()).calibrated(Pictures(99, enrolled[0])), mentions("copies of one"));
}

TEST_CASE("a model whose answer depends on its batch is refused") {
  const auto centred = [](const iwmf::Batch<float>& images) {
    const iwmf::ModelOutputs outputs = matcher(images);
    iwmf::ModelOutputs result = outputs;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      for (std::size_t k = i % width; k < outputs.size(); k += width) {
        result.data()[k] -= outputs.data()[i] / static_cast<float>(outputs.shape(0));
      }
    }
    return result;
  };
  CHECK_THROWS_WITH(iwmf::Guard(centred, filter()).calibrated(people(99, 0)), mentions("others in its batch"));
}

}  // namespace toy
