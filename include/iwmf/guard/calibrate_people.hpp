#pragma once
// From clean photos of known people to the thresholds of verification.

#include <iwmf/guard/calibrate.hpp>
#include <iwmf/guard/calibrate_usability.hpp>
#include <set>

namespace iwmf::detail::guard {

/// A level of blotches beyond the usual costs this share of the margin that a typical genuine score has.
constexpr double blotch_penalty = 0.55 * 255;

/// That score of the verdicts that are accepted, the lowest first.
inline std::vector<double> passing_scores(const std::vector<Verdict>& genuine, double Verdict::*score) {
  std::vector<double> passing;
  for (const Verdict& verdict : genuine) {
    if (verdict.accepted) passing.push_back(verdict.*score);
  }
  std::sort(passing.begin(), passing.end());
  return passing;
}

/// Purification lowers a genuine face's score, and not that of an attack made to survive it. So the raw score can be
/// asked for that much more than the purified one, short of rejecting over `share` of the faces that pass otherwise.
inline double raised_raw_threshold(const std::vector<Verdict>& genuine, double share,
                                   const Calibration::Verification& thresholds) {
  const std::vector<double> passing = passing_scores(genuine, &Verdict::raw_score);
  const auto rank = static_cast<std::size_t>(share * static_cast<double>(passing.size() + 1) + slack);
  if (rank == 0) return thresholds.raw_score_threshold;
  const double usual = thresholds.score_threshold +
                       quantile(measured(genuine, [](const Verdict& v) { return v.raw_score - v.score; }), 0.5);
  return std::max(thresholds.raw_score_threshold, std::min(usual, passing[rank - 1]));
}

/// The shared likeness that must go free, for the penalty to reject at most 1 in 200 of the pairs that pass otherwise.
inline double needed_likeness(const Shots& shots, const std::vector<Trial>& trials, const std::vector<Verdict>& genuine,
                              const Calibration::Verification& thresholds) {
  std::vector<double> needs{0};
  for (std::size_t i = 0; i < genuine.size(); ++i) {
    const double margin = genuine[i].raw_score - thresholds.raw_score_threshold;
    if (!genuine[i].accepted || margin <= 0) continue;
    needs.push_back(
        shared_likeness(shots[trials[i].presented].raw, shots[trials[i].enrolled].raw, thresholds.usability.value()) -
        margin / likeness_penalty);
  }
  std::sort(needs.begin(), needs.end(), std::greater());
  return std::min(std::sqrt(std::max(needs[alarm_rank(0.005, needs.size() - 1, 1) - 1], 0.0) + 1e-6), 1.0);
}

/// As high as the rate of false rejections allows. The photos that set the other thresholds pass them, but stand for
/// new ones that would not, so two rejections are kept in hand. If the rest take them all, it rejects no one more.
inline double hardened_threshold(const std::vector<Verdict>& genuine, double false_rejects) {
  const std::vector<double> passing = passing_scores(genuine, &Verdict::hardened_score);
  const std::size_t allowed = alarm_rank(false_rejects, genuine.size(), 1), taken = genuine.size() - passing.size() + 2;
  return passing.empty() ? 1 : std::max(passing[std::max(allowed, taken + 1) - taken - 1] - 1e-6, -1.0);
}

/// Its scores are with the model's own templates, so it must answer nearly as the model does.
inline void check_hardened(const Shots& shots) {
  const double usual =
      quantile(measured(shots, [](const Shot& shot) { return unit_cosine(shot.hardened, shot.raw); }), 0.5);
  if (usual > 0.99999) fail(ErrorKind::bad_model, "the hardened copy is the model itself: give what harden made of it");
  if (usual < 0.5) {
    fail(ErrorKind::bad_model,
         "the hardened copy does not answer as the model does: see that it was made from this "
         "model, and has the same mean, std and channel order");
  }
}

/// Each score is held to the rate by itself, since an attacker can raise either one alone. With few people, only the
/// raw one is sure to be. A matcher's known threshold holds for the raw score, and shrinks for the purified one as
/// genuine scores do.
inline void set_first_thresholds(Calibration::Verification& found, const Shots& shots, const std::vector<Trial>& trials,
                                 const CalibrationSettings& settings, const Context& context) {
  found.score_threshold =
      impostor_tail(shots, &Shot::purified, settings.false_accepts, context, found.scores.impostor).start;
  found.tail = impostor_tail(shots, &Shot::raw, settings.false_accepts, context, found.raw_scores.impostor);
  std::vector<double> scores, raw_scores;
  for (const auto [i, j] : trials) {
    count_score(found.scores.genuine, scores.emplace_back(unit_cosine(shots[i].purified, shots[j].raw)));
    count_score(found.raw_scores.genuine, raw_scores.emplace_back(unit_cosine(shots[i].raw, shots[j].raw)));
  }
  if (settings.threshold) {
    found.tail->start = *settings.threshold;
    found.score_threshold =
        *settings.threshold * std::clamp(quantile(scores, 0.5) / std::max(quantile(raw_scores, 0.5), 1e-6), 0.5, 1.0);
  } else if (count_people(shots) < people_for_accepts(settings.false_accepts)) {
    found.score_threshold = normal_threshold(shots, &Shot::purified, settings.false_accepts, context);
  }
  found.raw_score_threshold = found.tail->start;
  found.blotches.penalty = blotch_penalty * std::max(quantile(scores, 0.5) - found.score_threshold, 0.0);
  found.false_accepts.high = settings.false_accepts;  // until it is counted
}

inline void set_verification(Calibration& calibration, const Shots& shots, const GuardedModel& model,
                             const CalibrationSettings& settings, const Context& context) {
  const std::vector<Trial> trials = genuine_trials(shots);
  Calibration::Verification& found = calibration.verification.value();
  set_first_thresholds(found, shots, trials, settings, context);
  assume_what_is_missing(calibration, model);

  std::vector<Evidence> evidence;
  evidence.reserve(shots.size());
  for (const Shot& shot : shots) evidence.emplace_back(shot.answer(), calibration);
  const auto verdict = [&](Trial trial) {
    return judge(evidence[trial.presented], shots[trial.enrolled].raw, found, found.raw_score_threshold);
  };
  std::vector<Verdict> genuine(trials.size());
  const auto judge_genuine = [&] { std::transform(trials.begin(), trials.end(), genuine.begin(), verdict); };
  double& usual = found.usability->usual_likeness;
  const double least_usual = std::exchange(usual, 1);  // no penalty yet
  judge_genuine();
  found.raw_score_threshold = raised_raw_threshold(genuine, settings.false_alarms / 2, found);
  usual = std::max(least_usual, needed_likeness(shots, trials, genuine, found));
  if (!shots.front().hardened.empty()) {
    check_hardened(shots);
    judge_genuine();
    found.hardened = {hardened_threshold(genuine, settings.false_rejects)};
  }

  std::vector<Tally> tallies(max_people);
  for_each_impostor(shots, &Shot::raw, context, [&](std::size_t i, std::size_t j, double score) {
    const double accepted = score > found.raw_score_threshold && verdict({i, j}).accepted ? 1 : 0;
    for (Tally* tally : {&tallies[shots[i].person], &tallies[shots[j].person]})
      ++tally->pairs, tally->accepted += accepted;
  });
  found.false_accepts = impostor_rate(std::move(tallies));
  judge_genuine();
  std::set<std::size_t> tried;
  for (const Trial& trial : trials) tried.insert(shots[trial.presented].person);
  const auto rejected = std::count_if(genuine.begin(), genuine.end(), [](const Verdict& v) { return !v.accepted; });
  found.genuine_rejected = rate_of(static_cast<double>(rejected) / static_cast<double>(trials.size()), tried.size());
}

/// The cost of the guard comes from them alone.
inline void check_second_photos(const Shots& shots) {
  const std::size_t needed = std::clamp<std::size_t>(count_people(shots) / 2, 1, 10),
                    trials = genuine_trials(shots).size();
  if (trials < needed || count_people(shots) < 2) fail("at least ", needed, " of the people need a second photo");
}

inline void check_use(const Calibration::Verification& found, const CalibrationSettings& settings) {
  if (settings.threshold && found.false_accepts.value > 0.05) {
    fail(ErrorKind::bad_setting, "a threshold of ", *settings.threshold, " lets in ",
         std::lround(100 * found.false_accepts.value), "% of impostors: it must be a cosine, and not a distance");
  }
  if (found.genuine_rejected.value > 0.5) {
    fail("the guard would reject ", std::lround(100 * found.genuine_rejected.value), "% of the genuine photos: check ",
         settings.threshold ? "that the threshold is a cosine, " : "",
         "that the photos that belong together are of the same people, that the faces are aligned, that the purifier "
         "is not too strong, and ",
         check_the_preprocessing);
  }
}

/// `shots` say who is in each of the photos. All set the alarms.
inline Calibration calibrate_people(Pipeline pipeline, const Photos& photos, Shots shots,
                                    const CalibrationSettings& settings, const RunOptions& options) {
  const Context context(1, options.stop);
  const std::size_t given = count_different(shots, &Shot::place);
  const char* what = given == shots.size() ? "photos" : "people";
  const Sample sample = sample_of(pipeline, photos, shots);
  Calibration calibration{OutputKind::embeddings, 0, pipeline.size};
  Calibration::Verification& found = calibration.verification.emplace(Calibration::Verification{});
  found.exposure = pipeline.exposure = exposure_for(pipeline.model, sample);
  LeftOut& out = calibration.left_out;
  const auto vetted = [&] { check_left_out(out, given, what), drop(shots, out); };

  measure(shots, pipeline, photos, options, out);
  calibration.width = pipeline.width;
  vetted();
  leave_out_wrong_people(shots, context, out);
  check_left_out(out, given, what);
  if (given >= 20) {
    fit_crowds(found.usability.emplace(pixel_limits(shots)), pipeline.model, sample, shots, calibration, context);
    leave_out_unusable(shots, *found.usability, out);
  }
  vetted();
  leave_out_alarms(shots, settings.noise_test.value_or(false), out);
  check_second_photos(shots);

  set_alarms(calibration, shots, settings);
  allow_for_cameras(calibration, pipeline, sample, shots, settings, options);
  set_verification(calibration, shots, pipeline.model, settings, context);
  check_use(found, settings);
  return calibration;
}

}  // namespace iwmf::detail::guard
