#pragma once
// From clean photos to thresholds.

#include <iwmf/core/context.hpp>
#include <iwmf/guard/answers.hpp>
#include <iwmf/guard/rates.hpp>
#include <iwmf/guard/rule.hpp>
#include <queue>

namespace iwmf::detail::guard {

/// Their pairs are counted in an int.
constexpr std::size_t max_people = 50'000;

/// The agreement and the noise share the false alarms equally.
inline double alarms_of_each_test(const CalibrationSettings& settings, bool pairs) {
  return settings.false_alarms / (settings.noise_test.value_or(pairs) ? 2 : 1);
}

inline void check_enough_photos(std::size_t count, bool pairs, const CalibrationSettings& settings) {
  check_range("false_alarms", settings.false_alarms, 1e-8, 0.5);
  if (pairs) check_range("false_accepts", settings.false_accepts, 1e-8, 0.5);
  if (pairs && count > max_people) fail("got ", count, " people, but the limit is ", max_people, ": use a sample");
  const std::size_t for_alarms = people_for_alarms(alarms_of_each_test(settings, pairs));
  const std::size_t for_accepts = pairs ? people_for_accepts(settings.false_accepts) : 0;
  if (count >= std::max(for_alarms, for_accepts)) return;
  fail(for_accepts > for_alarms ? join("false_accepts of ", settings.false_accepts, " needs ", for_accepts)
                                : join("false_alarms of ", settings.false_alarms, " needs ", for_alarms),
       pairs ? " people" : " photos", ", but got ", count, ": add more, or allow a higher rate");
}

/// With pairs, the values are of two photos of every person, who counts as one trial.
inline void set_alarms(Calibration& calibration, const std::vector<double>& agreements,
                       const std::vector<double>& noises, bool pairs, const CalibrationSettings& settings) {
  const std::size_t each = pairs ? 2 : 1, people = agreements.size() / each;
  const std::size_t rank = alarm_rank(alarms_of_each_test(settings, pairs), people, each);
  const auto ranked = [rank](std::vector<double> values, auto order) {
    std::sort(values.begin(), values.end(), order);
    return values.at(rank - 1);
  };
  calibration.photos = agreements.size();
  calibration.agreement_threshold = ranked(agreements, std::less());
  if (settings.noise_test.value_or(pairs)) calibration.noise_threshold = ranked(noises, std::greater());

  // The photo that sets a threshold passes it, but stands for new ones that would not.
  std::size_t alarms = calibration.noise_threshold ? 2 : 1;
  for (std::size_t i = 0; i < agreements.size(); ++i) {
    if (screen(agreements[i], noises[i], calibration).suspected) ++alarms;
  }
  calibration.false_alarms = rate_of(static_cast<double>(alarms) / static_cast<double>(agreements.size()), people);
}

using UnitRows = std::vector<std::vector<float>>;

/// The k-th highest score between different people. It keeps k scores, since all might not fit in memory.
inline double impostor_threshold(const UnitRows& templates, const UnitRows& presented, double rate,
                                 const Context& context) {
  const std::size_t rank = impostor_rank(rate, templates.size());
  std::priority_queue<double, std::vector<double>, std::greater<>> highest;
  for (std::size_t i = 0; i < presented.size(); ++i) {
    context.check_stop();
    for (std::size_t j = 0; j < templates.size(); ++j) {
      if (i == j) continue;
      const double score = unit_cosine(presented[i], templates[j]);
      if (highest.size() < rank || score > highest.top()) highest.push(score);
      if (highest.size() > rank) highest.pop();
    }
  }
  return highest.top();
}

/// Purification lowers a genuine face's score, and not that of an attack made to survive it. So the raw score can be
/// asked for that much more than the purified one, short of rejecting over `share` of the faces that pass otherwise.
inline double raised_raw_threshold(const UnitRows& templates, const std::vector<Evidence>& presented, double share,
                                   const Calibration& calibration) {
  std::vector<double> passing, drops;
  for (std::size_t i = 0; i < presented.size(); ++i) {
    const Verdict verdict = judge(presented[i], templates[i], calibration);
    drops.push_back(verdict.raw_score - verdict.score);
    if (verdict.accepted) passing.push_back(verdict.raw_score);
  }
  std::sort(passing.begin(), passing.end());
  std::sort(drops.begin(), drops.end());
  const Calibration::Verification& thresholds = calibration.verification.value();
  const auto rank = static_cast<std::size_t>(share * static_cast<double>(passing.size() + 1) + slack);
  if (rank == 0) return thresholds.raw_score_threshold;
  const double usual = thresholds.score_threshold + drops[drops.size() / 2];
  return std::max(thresholds.raw_score_threshold, std::min(usual, passing[rank - 1]));
}

/// Each score is held to the rate by itself, since an attacker can raise either one alone.
inline void set_verification(Calibration& calibration, const UnitRows& templates,
                             const std::vector<Evidence>& presented, const CalibrationSettings& settings,
                             const Context& context) {
  const double rate = settings.false_accepts;
  UnitRows raw, purified;
  for (const Evidence& evidence : presented) raw.push_back(evidence.raw), purified.push_back(evidence.purified);
  Calibration::Verification& found = calibration.verification.emplace(Calibration::Verification{
      impostor_threshold(templates, purified, rate, context), impostor_threshold(templates, raw, rate, context)});
  found.raw_score_threshold = raised_raw_threshold(templates, presented, settings.false_alarms / 2, calibration);
  std::size_t rejected = 0;
  std::vector<std::size_t> accepted(templates.size());
  for (std::size_t i = 0; i < presented.size(); ++i) {
    context.check_stop();
    for (std::size_t j = 0; j < templates.size(); ++j) {
      const bool let_in = judge(presented[i], templates[j], calibration).accepted;
      if (i == j && !let_in) ++rejected;
      if (i != j && let_in) ++accepted[i], ++accepted[j];
    }
  }
  found.false_accepts = impostor_rate(accepted);
  found.genuine_rejected =
      rate_of(static_cast<double>(rejected) / static_cast<double>(presented.size()), presented.size());
}

/// `all` holds everyone's presented photo, then the photos of their templates. Both set the alarm.
inline Calibration calibrate_pairs(Pipeline pipeline, const Photos& all, const CalibrationSettings& settings,
                                   const RunOptions& options) {
  const std::size_t people = all.size() / 2;
  UnitRows templates;
  std::vector<Evidence> presented;
  std::vector<double> agreements, noises;
  pipeline.for_each_answer(all, nullptr, options, [&](std::size_t i, const Answer& answer) {
    const Evidence evidence(answer);
    noises.push_back(answer.noise);
    agreements.push_back(evidence.agreement);
    i < people ? presented.push_back(evidence) : templates.push_back(evidence.raw);
  });
  Calibration calibration{OutputKind::embeddings, pipeline.width, pipeline.size};
  set_alarms(calibration, agreements, noises, true, settings);
  set_verification(calibration, templates, presented, settings, Context(1, options.stop));
  return calibration;
}

inline Calibration calibrate_photos(Pipeline pipeline, const Photos& photos, const CalibrationSettings& settings,
                                    const RunOptions& options) {
  // Scores are probabilities only if every row is, which shows at the end.
  const OutputKind otherwise = settings.embeddings ? OutputKind::embeddings : OutputKind::logits;
  std::vector<double> agreements, as_probabilities, noises;
  pipeline.for_each_answer(photos, nullptr, options, [&](std::size_t /*index*/, const Answer& answer) {
    const auto [raw, purified, noise] = answer;
    noises.push_back(noise);
    agreements.push_back(agreement(raw, purified, otherwise));
    if (!settings.embeddings && are_probabilities(raw) && are_probabilities(purified)) {
      as_probabilities.push_back(agreement(raw, purified, OutputKind::probabilities));
    }
  });
  const bool probabilities = as_probabilities.size() == photos.size();
  Calibration calibration{probabilities ? OutputKind::probabilities : otherwise, pipeline.width, pipeline.size};
  set_alarms(calibration, probabilities ? as_probabilities : agreements, noises, false, settings);
  return calibration;
}

}  // namespace iwmf::detail::guard
