#pragma once
// From two clean photos of each person to the thresholds of verification.

#include <iwmf/guard/calibrate.hpp>
#include <iwmf/guard/calibrate_usability.hpp>

namespace iwmf::detail::guard {

/// Purification lowers a genuine face's score, and not that of an attack made to survive it. So the raw score can be
/// asked for that much more than the purified one, short of rejecting over `share` of the faces that pass otherwise.
inline double raised_raw_threshold(const std::vector<Verdict>& genuine, double share,
                                   const Calibration::Verification& thresholds) {
  std::vector<double> passing, drops;
  for (const Verdict& verdict : genuine) {
    drops.push_back(verdict.raw_score - verdict.score);
    if (verdict.accepted) passing.push_back(verdict.raw_score);
  }
  std::sort(passing.begin(), passing.end());
  const auto rank = static_cast<std::size_t>(share * static_cast<double>(passing.size() + 1) + slack);
  if (rank == 0) return thresholds.raw_score_threshold;
  const double usual = thresholds.score_threshold + quantile(drops, 0.5);
  return std::max(thresholds.raw_score_threshold, std::min(usual, passing[rank - 1]));
}

/// The shared likeness that must go free, for the penalty to reject at most 1 in 200 of the pairs that pass otherwise.
inline double needed_likeness(const UnitRows& templates, const UnitRows& raw, const std::vector<Verdict>& genuine,
                              const Calibration::Verification& thresholds) {
  std::vector<double> needs{0};
  for (std::size_t i = 0; i < genuine.size(); ++i) {
    const double margin = genuine[i].raw_score - thresholds.raw_score_threshold;
    if (!genuine[i].accepted || margin <= 0) continue;
    needs.push_back(shared_likeness(raw[i], templates[i], thresholds.usability.value()) - margin / likeness_penalty);
  }
  std::sort(needs.begin(), needs.end(), std::greater());
  return std::min(std::sqrt(std::max(needs[alarm_rank(0.005, needs.size() - 1, 1) - 1], 0.0) + 1e-6), 1.0);
}

/// As high as the rate of false rejections allows. The photos that set the other thresholds pass them, but stand for
/// new ones that would not, so two rejections are kept in hand. If the rest take them all, it rejects no one more.
inline double hardened_threshold(const std::vector<Verdict>& genuine, double false_rejects) {
  std::vector<double> passing;
  for (const Verdict& verdict : genuine) {
    if (verdict.accepted) passing.push_back(verdict.hardened_score);
  }
  std::sort(passing.begin(), passing.end());
  const std::size_t allowed = alarm_rank(false_rejects, genuine.size(), 1), taken = genuine.size() - passing.size() + 2;
  return passing.empty() ? 1 : std::max(passing[std::max(allowed, taken + 1) - taken - 1] - 1e-6, -1.0);
}

/// Its scores are with the model's own templates, so it must answer nearly as the model does.
inline void check_hardened(const std::vector<Answer>& answers) {
  std::vector<double> agreements;
  agreements.reserve(answers.size());
  for (const Answer& answer : answers) agreements.push_back(unit_cosine(answer.hardened, answer.raw));
  const double usual = quantile(agreements, 0.5);
  if (usual > 0.99999) fail(ErrorKind::bad_model, "the hardened copy is the model itself: give what harden made of it");
  if (usual < 0.5) {
    fail(ErrorKind::bad_model,
         "the hardened copy does not answer as the model does: see that it was made from this "
         "model, and has the same mean, std and channel order");
  }
}

/// Each score is held to the rate by itself, since an attacker can raise either one alone.
inline void set_verification(Calibration& calibration, const UnitRows& templates, const std::vector<Answer>& answers,
                             const GuardedModel& model, const CalibrationSettings& settings, const Context& context) {
  UnitRows raw, purified;
  for (const Answer& answer : answers) raw.push_back(answer.raw), purified.push_back(answer.purified);
  Calibration::Verification& found = calibration.verification.value();
  found.score_threshold = impostor_tail(templates, purified, settings.false_accepts, context).start;
  found.tail = impostor_tail(templates, raw, settings.false_accepts, context);
  found.raw_score_threshold = found.tail->start;
  found.false_accepts.high = settings.false_accepts;  // until it is counted below
  assume_what_is_missing(calibration, model);

  std::vector<Evidence> presented;
  presented.reserve(answers.size());
  for (const Answer& answer : answers) presented.emplace_back(answer, calibration);
  const auto verdict = [&](std::size_t i, std::size_t j) {
    return judge(presented[i], templates[j], found, found.raw_score_threshold);
  };
  double& usual = found.usability->usual_likeness;
  const double least_usual = std::exchange(usual, 1);  // no penalty yet
  std::vector<Verdict> genuine;
  for (std::size_t i = 0; i < presented.size(); ++i) genuine.push_back(verdict(i, i));
  found.raw_score_threshold = raised_raw_threshold(genuine, settings.false_alarms / 2, found);
  usual = std::max(least_usual, needed_likeness(templates, raw, genuine, found));
  if (!answers.front().hardened.empty()) {
    check_hardened(answers);
    for (std::size_t i = 0; i < presented.size(); ++i) genuine[i] = verdict(i, i);
    found.hardened = {hardened_threshold(genuine, settings.false_rejects)};
  }

  std::vector<std::size_t> accepted(templates.size());
  for_each_impostor(templates, raw, context, [&](std::size_t i, std::size_t j, double score) {
    if (score > found.raw_score_threshold && verdict(i, j).accepted) ++accepted[i], ++accepted[j];
  });
  found.false_accepts = impostor_rate(accepted);
  double rejected = 0;
  for (std::size_t i = 0; i < presented.size(); ++i) rejected += verdict(i, i).accepted ? 0 : 1;
  found.genuine_rejected = rate_of(rejected / static_cast<double>(presented.size()), presented.size());
}

/// `all` holds everyone's presented photo, then the photos of their templates. Both set the alarm.
inline Calibration calibrate_pairs(Pipeline pipeline, const Photos& all, const CalibrationSettings& settings,
                                   const RunOptions& options) {
  const std::size_t people = all.size() / 2;
  const Context context(1, options.stop);
  std::vector<std::vector<float>> raw(all.size()), purified(all.size()), hardened(all.size());
  std::vector<Answer> answers;
  std::vector<double> agreements, noises;
  std::vector<Quality> qualities;
  pipeline.for_each_answer(all, nullptr, options, [&](std::size_t i, const Answer& answer) {
    raw[i] = unit(answer.raw), purified[i] = unit(answer.purified), hardened[i] = unit(answer.hardened);
    if (i < people) answers.push_back({raw[i], purified[i], answer.noise, answer.quality, hardened[i]});
    agreements.push_back(unit_cosine(raw[i], purified[i]));
    noises.push_back(answer.noise);
    qualities.push_back(answer.quality);
  });
  const UnitRows embeddings(raw.begin(), raw.end());
  const auto half = embeddings.begin() + static_cast<std::ptrdiff_t>(people);
  const UnitRows presented(embeddings.begin(), half), templates(half, embeddings.end());

  Calibration calibration{OutputKind::embeddings, pipeline.width, pipeline.size};
  std::optional<Calibration::Usability>& usability =
      calibration.verification.emplace(Calibration::Verification{}).usability;
  LeftOut& out = calibration.left_out;
  leave_out_wrong_pairs(templates, presented, context, out);
  check_left_out(out, people);
  if (people >= 20) {
    fit_crowds(usability.emplace(pixel_limits(qualities)), pipeline.model, all, embeddings, calibration, context);
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (const auto why = why_unusable(qualities[i], raw[i], *usability); !why.empty()) out.emplace(i % people, why);
    }
  }
  check_left_out(out, people);
  leave_out_alarms(agreements, noises, people, settings.noise_test.value_or(true), out);

  set_alarms(calibration, agreements, noises, true, settings);
  set_verification(calibration, without(templates, out, people), without(answers, out, people), pipeline.model,
                   settings, context);
  if (const double rejected = calibration.verification->genuine_rejected.value; rejected > 0.5) {
    fail("the guard would reject ", std::lround(100 * rejected),
         "% of the genuine photos: check that both lists have "
         "the same people in one order, that the faces are aligned, that the purifier is not too strong, and ",
         check_the_preprocessing);
  }
  return calibration;
}

}  // namespace iwmf::detail::guard
