#include "toy_guard.hpp"

namespace toy {
namespace {

iwmf::ModelOutputs robust(const iwmf::Batch<float>& images) {
  auto outputs = iwmf::ModelOutputs::from_shape({images.shape(0), width});
  embed_robustly(images.data(), images.shape(0), outputs.data());
  return outputs;
}

iwmf::Guard calibrated_with(const iwmf::GuardedModel& copy, double false_rejects = 0.05, std::size_t count = 200) {
  const iwmf::Guard plain = iwmf::Guard(matcher, filter()).hardened(copy);
  return plain.calibrated(people(count, 0), people(count, 1), {.false_rejects = false_rejects}, {.seed = 1});
}

}  // namespace

TEST_CASE("a hardened copy takes the false rejections that the other tests leave") {
  const double rate = GENERATE(0.05, 0.2);
  constexpr std::size_t count = 1000;
  const iwmf::Guard guard = calibrated_with(robust, rate, count);
  CHECK(std::abs(guard.calibration().verification->genuine_rejected.value - rate) < 0.004);

  const auto others = [](std::size_t shot) {
    return iwmf::Photos(count, [shot](std::size_t i) { return image(1000 + i, shot); });
  };
  double rejected = 0;
  for (const auto& verdict : guard.verify(others(1), iwmf::Guard(matcher, filter()).enrol(others(0)), {.seed = 2})) {
    rejected += verdict.accepted ? 0 : 1.0 / count;
  }
  CHECK(std::abs(rejected - rate) < 2.5 * std::sqrt(rate * (1 - rate) * 2 / count));
}

TEST_CASE("an impostor who passes every other test must fool the hardened copy too") {
  iwmf::Calibration lax = calibrated_with(robust).calibration();
  lax.agreement_threshold = lax.verification->score_threshold = -1;
  lax.verification->blotches.penalty = 0;
  const iwmf::Guard guard =
      iwmf::Guard(matcher, filter(), iwmf::calibration_from_json(iwmf::calibration_to_json(lax))).hardened(robust);
  const std::vector<float> enrolled = guard.enrol(image(0, 0));
  const iwmf::Image<float> presented = image_of(attacked(1, 0));
  const iwmf::Verdict verdict = guard.verify(presented, enrolled);
  std::vector<float> expected(width);
  embed_robustly(presented.data(), 1, expected.data());
  CHECK(std::abs(verdict.hardened_score - cosine(expected, enrolled)) < 1e-5);
  CHECK((!verdict.accepted && verdict.reason() == "the hardened copy finds no match"));
  CHECK(!guard.identify(presented, guard.enrol(people(3, 0))).accepted);
}

TEST_CASE("a missing or wrong hardened copy is an error, and never a verdict") {
  const iwmf::Guard without(matcher, filter(), calibrated_with(robust).calibration());
  CHECK_THROWS_WITH(without.verify(image(0, 1), without.enrol(image(0, 0))), mentions("this guard has none"));
  CHECK(without.screen(image_of(attacked(1, 0))).suspected);
  CHECK_THROWS_WITH(without.hardened(matcher), mentions("a hardened copy with other weights"));
  CHECK_THROWS_WITH(guard().hardened(robust), mentions("without a hardened copy"));
  CHECK_THROWS_WITH(calibrated_with(matcher), mentions("is the model itself"));
  const auto negative = [](const iwmf::Batch<float>& images) { return iwmf::ModelOutputs(-robust(images)); };
  CHECK_THROWS_WITH(calibrated_with(negative), mentions("does not answer as the model does"));
  CHECK_THROWS_WITH(iwmf::Guard(matcher, filter()).hardened(robust).calibrated(people(200, 0)),
                    mentions("as the model"));
}

}  // namespace toy
