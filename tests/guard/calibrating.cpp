// tests/python/guard/test_guard_rates.py checks the rates and their intervals by simulation.

#include "toy_guard.hpp"

namespace toy {

TEST_CASE("the thresholds are order statistics of the clean photos") {
  constexpr std::size_t count = 29;
  const iwmf::Guard guarded =
      iwmf::Guard(matcher, filter())
          .calibrated(people(count, 0), people(count, 1),
                      {.false_accepts = 0.02, .false_alarms = 0.2, .noise_test = true, .cameras = false}, {.seed = 4});
  std::vector<double> agreements, noises, scores, raw_scores;
  for (std::size_t i = 0; i < 2 * count; ++i) {
    const iwmf::Image<float> photo = image(i % count, i < count ? 1 : 0);
    const iwmf::Screening found = guarded.screen(photo, {.seed = 4, .image_ids = {i}});
    agreements.push_back(found.agreement);
    noises.push_back(found.noise);
  }
  const iwmf::ModelOutputs templates = guarded.enrol(people(count, 0));
  for (std::size_t i = 0; i < count; ++i) {
    const auto raw = matcher(support::batch_of(image(i, 1)));
    const auto purified = matcher(support::batch_of(filter()(image(i, 1), {.seed = 4, .image_ids = {i}})));
    for (std::size_t j = 0; j < count; ++j) {
      if (i != j) scores.push_back(cosine(purified, iwmf::Templates(templates)[j]));
      if (i != j) raw_scores.push_back(cosine(raw, iwmf::Templates(templates)[j]));
    }
  }
  for (auto* all : {&agreements, &noises, &scores, &raw_scores}) std::sort(all->begin(), all->end());

  // Each alarm may stop (k + 1) / 60 <= 0.1, so k is 5; and 0.02 of 812 pairs is 16.
  const iwmf::Calibration& found = guarded.calibration();
  CHECK(found.agreement_threshold == agreements[4]);
  CHECK(found.noise_threshold == noises.end()[-5]);
  CHECK(std::abs(found.verification->score_threshold - scores.end()[-16]) < 1e-6);
  CHECK(found.verification->raw_score_threshold > raw_scores.end()[-16] - 1e-6);
  CHECK(found.verification->false_accepts.value < 0.02);
}

TEST_CASE("the raw threshold rises by what purification takes from a genuine score, unless that rejects too many") {
  namespace guard = iwmf::detail::guard;
  // Nine faces, whose raw scores are 0.5 to 0.9, and whose purified ones are 0.15 lower. The first fails at 0.38.
  std::vector<iwmf::Verdict> faces(9);
  for (std::size_t i = 0; i < faces.size(); ++i) {
    faces[i].raw_score = 0.5 + 0.05 * static_cast<double>(i);
    faces[i].score = faces[i].raw_score - 0.15;
    faces[i].accepted = i > 0;
  }
  const auto raised = [&](double score_threshold, double raw_threshold, double share) {
    return guard::raised_raw_threshold(faces, share, {score_threshold, raw_threshold});
  };
  CHECK(std::abs(raised(0.38, 0.3, 0.25) - 0.53) < 1e-6);
  CHECK(raised(0.38, 0.3, 0.1) == 0.3);  // eight faces cannot bear a tenth out
  CHECK(raised(0.38, 0.57, 0.25) == 0.57);
  faces[1].raw_score = 0.45;
  CHECK(std::abs(raised(0.38, 0.3, 0.12) - 0.45) < 1e-6);
}

TEST_CASE("an interval is Clopper and Pearson's") {
  using iwmf::detail::guard::rate_of;
  CHECK(std::abs(rate_of(0, 100).high - (1 - std::pow(0.025, 0.01))) < 1e-9);
  CHECK(std::abs(rate_of(1, 100).low - std::pow(0.025, 0.01)) < 1e-9);
  CHECK((rate_of(0, 100).low == 0 && rate_of(1, 100).high == 1));
  CHECK(std::abs(rate_of(0.5, 10).low - 0.187086) < 1e-6);
  CHECK(std::abs(rate_of(0.5, 10).high - 0.812914) < 1e-6);
}

TEST_CASE("too few photos are refused before any work, with the number that is needed") {
  const iwmf::Guard guarded(matcher, filter());
  const auto unread = [](std::size_t count) {
    return iwmf::Photos(count, [](std::size_t) -> iwmf::Image<float> { throw std::logic_error("enough"); });
  };
  const auto pairs = [&](std::size_t count, const iwmf::CalibrationSettings& settings) {
    return guarded.calibrated(unread(count), unread(count), settings);
  };
  CHECK_THROWS_WITH(guarded.calibrated(unread(98)), mentions("false_alarms of 0.01 needs 99 photos, but got 98"));
  CHECK_THROWS_WITH(guarded.calibrated(unread(99)), "enough");
  CHECK_THROWS_WITH(pairs(29, {}),
                    mentions("needs 30 people") && mentions("false_alarms of 0.034 and false_accepts of 0.0074"));
  CHECK_THROWS_WITH(pairs(29, {.false_accepts = 0.0074, .false_alarms = 0.034}), "enough");
  CHECK_THROWS_WITH(pairs(30, {}), "enough");
  CHECK_THROWS_WITH(pairs(77, {.false_accepts = 1e-4}), mentions("false_accepts of 0.0001 needs 78 people"));
  CHECK_THROWS_WITH(pairs(78, {.false_accepts = 1e-4}), "enough");
  CHECK_THROWS_WITH(pairs(0, {}), mentions("but got 0"));
  CHECK_THROWS_WITH(pairs(50'001, {}), mentions("limit is 50000"));
  CHECK_THROWS_WITH(pairs(300, {.false_alarms = 0}), mentions("false_alarms must be between"));
  CHECK_THROWS_WITH(pairs(300, {.false_accepts = std::nan("")}), mentions("false_accepts must be between"));
  CHECK_THROWS_WITH(guarded.calibrated(unread(300), unread(299)), mentions("300 enrolled photos but 299"));
}

TEST_CASE("photos of several sizes need the model's size") {
  const std::vector photos{image(0, 0), image(1, 0), iwmf::resize(image(2, 0), {40, 36})};
  CHECK_THROWS_WITH(iwmf::Guard(matcher, filter()).calibrated(photos, {.false_alarms = 0.25}), mentions("40 x 36"));
  const iwmf::Size size{side, side};
  CHECK(iwmf::Guard(matcher, filter()).calibrated(photos, {.false_alarms = 0.25, .size = size}).calibration().size ==
        size);
  CHECK(iwmf::Guard({matcher, size}, filter()).calibrated(photos, {.false_alarms = 0.25}).calibration().size == size);
}

TEST_CASE("a calibration can be stopped") {
  CHECK_THROWS_AS(iwmf::Guard(matcher, filter()).calibrated(people(99, 0), {}, {.stop = [] { return true; }}),
                  iwmf::Stopped);
}

}  // namespace toy
