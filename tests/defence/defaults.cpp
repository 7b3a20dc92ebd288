// The default purifier stops a white-box attack on the bare matcher, and keeps genuine faces.

#include <iwmf/io/image.hpp>
#include <iwmf/iwmf.hpp>
#include <support/catch.hpp>

#include "matcher.hpp"

namespace {

/// Mean scores over three matchers, with each sample portrait as the other's impostor.
struct Scores {
  double impostor = 0, attacked = 0, purified_attack = 0, purified_genuine = 0;

  /// Of what the attack added to the impostor's score.
  [[nodiscard]] double share_surviving() const { return (purified_attack - impostor) / (attacked - impostor); }
  [[nodiscard]] bool defended() const { return share_surviving() < 0.08 && purified_genuine > 0.8; }
};

Scores scores_behind(const iwmf::AnyPurifier<float>& purify) {
  const std::array faces{iwmf::read_image(IWMF_SAMPLE "/face.png"), iwmf::read_image(IWMF_SAMPLE "/enrolled.png")};
  constexpr unsigned trials = 6;
  Scores scores;
  for (unsigned trial = 0; trial < trials; ++trial) {
    const defence::Matcher matcher(trial / 2);
    const iwmf::Image<float>& impostor = faces.at(trial % 2);
    const iwmf::Image<float>& enrolled = faces.at(1 - trial % 2);
    const iwmf::Image<float> attacked = matcher.impersonate(impostor, enrolled, 4.F / 255);
    scores.impostor += matcher.score(impostor, enrolled) / trials;
    scores.attacked += matcher.score(attacked, enrolled) / trials;
    scores.purified_attack += matcher.score(purify(attacked, {.seed = trial}), enrolled) / trials;
    scores.purified_genuine += matcher.score(purify(enrolled, {.seed = trial}), enrolled) / trials;
  }
  UNSCOPED_INFO("impostor " << scores.impostor << ", attacked " << scores.attacked << ", then purified "
                            << scores.purified_attack << "; purified genuine " << scores.purified_genuine);
  return scores;
}

iwmf::AnyPurifier<float> default_with(const iwmf::SettingTexts& settings) {
  return iwmf::make_purifier("", "", settings, iwmf::builtin_network());
}

}  // namespace

TEST_CASE("the default purifier defends, by name and by class") {
  const Scores scores =
      scores_behind(GENERATE(true, false) ? default_with({}) : iwmf::IwmfDiff(iwmf::builtin_network()));
  CHECK(scores.defended());
  CHECK(scores.impostor < 0.4);
  CHECK(scores.attacked > 0.8);
}

TEST_CASE("the same measure fails a purifier that is too weak or too strong") {
  CHECK(scores_behind(default_with({{"sigma", "0"}, {"lambda", "0"}})).share_surviving() > 0.99);  // the identity
  CHECK_FALSE(scores_behind(default_with({{"sigma", "0"}})).defended());
  CHECK_FALSE(scores_behind(default_with({{"sigma", "0.025"}})).defended());
  CHECK_FALSE(scores_behind(default_with({{"lambda", "5"}})).defended());
}
