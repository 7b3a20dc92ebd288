#pragma once
// The guard's tests.

#include <iwmf/guard/impostors.hpp>
#include <iwmf/guard/usability.hpp>
#include <iwmf/guard/verdict.hpp>

namespace iwmf::detail::guard {

inline Screening screen(double agreement, double noise, const Calibration& calibration) {
  const bool agrees = agreement >= calibration.agreement_threshold;
  const bool quiet = !calibration.noise_threshold || noise <= *calibration.noise_threshold;
  return {!(agrees && quiet), agreement, noise, agrees, quiet};
}

inline Screening screen(const Answer& answer, const Calibration& calibration) {
  Screening found = screen(agreement(answer.raw, answer.purified, calibration.outputs), answer.noise, calibration);
  if (calibration.verification) {
    found.retake_reason = why_unusable(answer.quality, answer.raw, calibration.verification->usability.value());
    found.retake = !found.retake_reason.empty();
  }
  return found;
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
  std::vector<float> raw, purified, hardened;
  Screening screening;

  Evidence(const Answer& answer, const Calibration& calibration)
      : raw(unit(answer.raw)),
        purified(unit(answer.purified)),
        hardened(unit(answer.hardened)),
        screening(screen(answer, calibration)) {}
};

/// The raw score's threshold for a search of so many templates. It alone holds ordinary impostors to their rate. The
/// purified score need not rise too, since an attack raises the raw score for its one target.
inline double raw_threshold(const Calibration::Verification& thresholds, std::size_t templates) {
  return std::max(thresholds.raw_score_threshold,
                  threshold_for(static_cast<double>(templates), thresholds.tail.value()));
}

inline Verdict judge(const Evidence& evidence, Row enrolled, const Calibration::Verification& thresholds,
                     double raw_score_threshold, double enrolled_length = 1) {
  Verdict verdict{evidence.screening};
  verdict.score = unit_cosine(evidence.purified, enrolled, enrolled_length);
  verdict.raw_score = unit_cosine(evidence.raw, enrolled, enrolled_length);
  verdict.score_passed = verdict.score > thresholds.score_threshold;
  verdict.raw_score_passed =
      verdict.raw_score > raw_score_threshold &&  // which spares most templates the penalty's work
      verdict.raw_score - penalty(evidence.raw, enrolled, thresholds.usability.value()) > raw_score_threshold;
  if (!evidence.hardened.empty()) verdict.hardened_score = unit_cosine(evidence.hardened, enrolled, enrolled_length);
  verdict.hardened_score_passed = !thresholds.hardened || verdict.hardened_score > thresholds.hardened->score_threshold;
  verdict.accepted = verdict.score_passed && verdict.raw_score_passed && verdict.hardened_score_passed &&
                     !verdict.suspected && !verdict.retake;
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
    return judged(row, evidence, calibration_.verification->raw_score_threshold);
  }

  /// A template that passes beats all that do not. Otherwise the margin of the weaker score decides.
  [[nodiscard]] Verdict best(const Evidence& evidence) const {
    const double raw = raw_threshold(*calibration_.verification, templates_.size());
    const auto rank = [raw, purified = calibration_.verification->score_threshold](const Verdict& verdict) {
      return std::pair(verdict.accepted, std::min(verdict.score - purified, verdict.raw_score - raw));
    };
    Verdict found = judged(0, evidence, raw);
    for (std::size_t row = 1; row < templates_.size(); ++row) {
      if (const Verdict other = judged(row, evidence, raw); rank(other) > rank(found)) found = other;
    }
    return found;
  }

 private:
  [[nodiscard]] Verdict judged(std::size_t row, const Evidence& evidence, double raw) const {
    Verdict verdict = judge(evidence, templates_[row], *calibration_.verification, raw, lengths_[row]);
    verdict.match = row;
    return verdict;
  }

  Templates templates_;
  const Calibration& calibration_;
  std::vector<double> lengths_;
};

}  // namespace iwmf::detail::guard
