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
  if (answer.quality.faces == 0) return {false, 1, 0, true, true, true, why_not_one_face(answer.quality)};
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
  double blotches;

  Evidence(const Answer& answer, const Calibration& calibration)
      : raw(unit(answer.raw)),
        purified(unit(answer.purified)),
        hardened(unit(answer.hardened)),
        screening(screen(answer, calibration)),
        blotches(answer.blotches) {}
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
  // Blotches may be an attack that has raised the score, or a poor camera, so they ask for more and do not alarm.
  const double unusual = std::max(evidence.blotches - thresholds.blotches.usual, 0.0);
  verdict.score_passed = verdict.score > thresholds.score_threshold + thresholds.blotches.penalty * unusual;
  verdict.raw_score_passed =
      verdict.raw_score > raw_score_threshold &&  // which spares most templates the penalty's work
      verdict.raw_score - penalty(evidence.raw, enrolled, thresholds.usability.value()) > raw_score_threshold;
  if (!evidence.hardened.empty()) verdict.hardened_score = unit_cosine(evidence.hardened, enrolled, enrolled_length);
  verdict.hardened_score_passed = !thresholds.hardened || verdict.hardened_score > thresholds.hardened->score_threshold;
  verdict.accepted = verdict.score_passed && verdict.raw_score_passed && verdict.hardened_score_passed &&
                     !verdict.suspected && !verdict.retake;
  return verdict;
}

}  // namespace iwmf::detail::guard
