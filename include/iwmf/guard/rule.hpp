#pragma once
// The guard's tests.

#include <iwmf/guard/measures.hpp>
#include <iwmf/guard/verdict.hpp>

namespace iwmf::detail::guard {

inline Screening screen(double agreement, double noise, const Calibration& calibration) {
  const bool agrees = agreement >= calibration.agreement_threshold;
  const bool quiet = !calibration.noise_threshold || noise <= *calibration.noise_threshold;
  return {!(agrees && quiet), agreement, noise, agrees, quiet};
}

inline Screening screen(const Answer& answer, const Calibration& calibration) {
  return screen(agreement(answer.raw, answer.purified, calibration.outputs), answer.noise, calibration);
}

inline Classification classify(const Answer& answer, const Calibration& calibration) {
  const auto best = [](Row row) {
    return static_cast<std::size_t>(std::max_element(row.begin(), row.end()) - row.begin());
  };
  return {screen(answer, calibration),
          best(answer.purified),
          best(answer.raw),
          {answer.purified.begin(), answer.purified.end()}};
}

/// What a presented photo gives, whatever the template.
struct Evidence {
  std::vector<float> raw, purified;
  double agreement, noise;

  explicit Evidence(const Answer& answer)
      : raw(unit(answer.raw)),
        purified(unit(answer.purified)),
        agreement(unit_cosine(raw, purified)),
        noise(answer.noise) {}
};

inline Verdict judge(const Evidence& evidence, Row enrolled, const Calibration& calibration,
                     double enrolled_length = 1) {
  const Calibration::Verification& thresholds = calibration.verification.value();
  Verdict verdict{screen(evidence.agreement, evidence.noise, calibration)};
  verdict.score = unit_cosine(evidence.purified, enrolled, enrolled_length);
  verdict.raw_score = unit_cosine(evidence.raw, enrolled, enrolled_length);
  verdict.score_passed = verdict.score > thresholds.score_threshold;
  verdict.raw_score_passed = verdict.raw_score > thresholds.raw_score_threshold;
  verdict.accepted = verdict.score_passed && verdict.raw_score_passed && !verdict.suspected;
  return verdict;
}

/// Templates that have been checked against a calibration.
class Matcher {
 public:
  Matcher(const Templates& templates, const Calibration& calibration)
      : templates_(templates), calibration_(calibration) {
    if (!calibration.verification) {
      fail(ErrorKind::bad_setting, "the calibration has no thresholds for verification: calibrate on pairs of photos");
    }
    if (templates.size() != 0 && templates.width() != calibration.width) {
      fail("a template has ", templates.width(), " values, but the model's embeddings have ", calibration.width);
    }
    for (std::size_t i = 0; i < templates.size(); ++i) {
      if (const char* fault = fault_of(templates[i])) fail("template ", i, " holds ", fault, ": enrol again");
      lengths_.push_back(length(templates[i]));
    }
  }

  [[nodiscard]] Verdict against(std::size_t row, const Evidence& evidence) const {
    Verdict verdict = judge(evidence, templates_[row], calibration_, lengths_[row]);
    verdict.match = row;
    return verdict;
  }

  /// By the margin of its weaker score, so that a template that passes beats all that do not.
  [[nodiscard]] Verdict best(const Evidence& evidence) const {
    const auto margin = [&thresholds = *calibration_.verification](const Verdict& verdict) {
      return std::min(verdict.score - thresholds.score_threshold, verdict.raw_score - thresholds.raw_score_threshold);
    };
    Verdict found = against(0, evidence);
    for (std::size_t row = 1; row < templates_.size(); ++row) {
      if (const Verdict other = against(row, evidence); margin(other) > margin(found)) found = other;
    }
    return found;
  }

 private:
  Templates templates_;
  const Calibration& calibration_;
  std::vector<double> lengths_;
};

}  // namespace iwmf::detail::guard
