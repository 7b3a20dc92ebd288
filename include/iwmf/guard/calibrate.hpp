#pragma once
// From clean photos to the thresholds of the alarms. calibrate_people.hpp adds those of verification.

#include <iwmf/guard/calibrate_cameras.hpp>
#include <iwmf/guard/vetting.hpp>

namespace iwmf::detail::guard {

/// Their pairs are counted in an int.
constexpr std::size_t max_people = 50'000;

inline void check_limit(std::size_t count, const char* what) {
  if (count <= max_people) return;
  fail("got ", count, " ", what, ", but the limit is ", max_people, ": use a sample");
}

/// The agreement and the noise share the false alarms equally.
inline double alarms_of_each_test(const CalibrationSettings& settings) {
  return settings.false_alarms / (settings.noise_test.value_or(false) ? 2 : 1);
}

/// `count` is of people if the calibration `verifies`, and otherwise of photos. Class scores get no fitted tail.
inline void check_enough(std::size_t count, bool verifies, const CalibrationSettings& settings) {
  check_range("false_alarms", settings.false_alarms, 1e-8, 0.5);
  if (verifies) check_range("false_accepts", settings.false_accepts, 1e-8, 0.5);
  if (verifies) check_range("false_rejects", settings.false_rejects, 1e-8, 0.5);
  if (verifies && settings.threshold) check_range("threshold, which is a cosine,", *settings.threshold, -0.999, 0.999);
  const double each = alarms_of_each_test(settings);
  const bool fits = verifies || settings.embeddings, accepts = verifies && !settings.threshold;
  const auto needed = [fits](auto people_for, double rate) {
    return fits ? std::min(people_for(rate), std::max(people_for(tail_reach * rate), people_for_a_tail))
                : people_for(rate);
  };
  const std::size_t for_alarms = needed(people_for_alarms, each);
  const std::size_t for_accepts = accepts ? needed(people_for_accepts, settings.false_accepts) : 0;
  if (count >= std::max(for_alarms, for_accepts)) return;

  const auto n = static_cast<double>(count), reach = fits && count >= people_for_a_tail ? tail_reach : 1;
  const auto rounded_up = [](double rate) {
    const double step = std::pow(10, std::floor(std::log10(rate)) - 1);
    return std::ceil(rate / step - slack) * step;
  };
  const double alarms = rounded_up(settings.false_alarms / each / (n + 1) / reach);
  const double accepted = accepts ? rounded_up(6 / std::max(n * (n - 1), 1.0) / reach) : 0;
  fail(for_accepts > for_alarms ? join("false_accepts of ", settings.false_accepts, " needs ", for_accepts)
                                : join("false_alarms of ", settings.false_alarms, " needs ", for_alarms),
       verifies ? " people" : " photos", ", but got ", count, ": add more",
       std::max(alarms, accepted) > 0.5 ? "" : join(", or allow false_alarms of ", alarms),
       accepts && std::max(alarms, accepted) <= 0.5 ? join(" and false_accepts of ", accepted) : "");
}

/// Fills in the shots, and leaves out those in which the detector does not find one face.
inline void measure(Shots& shots, Pipeline& pipeline, const Photos& photos, const RunOptions& options, LeftOut& out) {
  pipeline.for_each_answer(photos, nullptr, options, [&](std::size_t i, const Answer& answer) {
    Shot& shot = shots[i];
    shot.raw = unit(answer.raw), shot.purified = unit(answer.purified), shot.hardened = unit(answer.hardened);
    shot.agreement = unit_cosine(shot.raw, shot.purified);
    shot.noise = answer.noise, shot.blotches = answer.blotches, shot.quality = answer.quality;
    if (const auto why = why_not_one_face(answer.quality); !why.empty()) out.emplace(shot.place, why);
  });
}

/// The value that `rate` of a new person's photos exceed: one of these, or from their tail if the people are too few.
inline double alarm_limit(std::vector<double> values, double rate, std::size_t people, bool fitted) {
  std::sort(values.begin(), values.end(), std::greater());
  const std::size_t count = values.size(), peaks = std::max<std::size_t>(count / 5, 1);
  if (!fitted) return values.at(alarm_rank(rate, people, count / people) - 1);
  const Peaks tail({values.begin(), values.begin() + static_cast<std::ptrdiff_t>(peaks) + 1}, people);
  return tail.exceeded(rate * static_cast<double>(count));
}

/// A person counts as one trial, however many photos they have.
inline void set_alarms(Calibration& calibration, const Shots& shots, const CalibrationSettings& settings) {
  const std::size_t people = count_people(shots);
  const double rate = alarms_of_each_test(settings);
  const bool fitted = calibration.outputs == OutputKind::embeddings && people < people_for_alarms(rate) && people > 2;
  const auto disagreement = [fitted](const Shot& shot) { return fitted ? -fisher(shot.agreement) : -shot.agreement; };
  const double limit = alarm_limit(measured(shots, disagreement), rate, people, fitted);
  calibration.photos = shots.size();
  calibration.agreement_threshold = fitted ? std::tanh(-limit) : -limit;
  calibration.noise_threshold.reset();
  if (settings.noise_test.value_or(false)) {
    calibration.noise_threshold = std::min(alarm_limit(measured(shots, &Shot::noise), rate, people, fitted), 2.0);
  }

  // The photo that sets a threshold passes it, but stands for new ones that would not.
  double alarms = (calibration.noise_threshold ? 2 : 1) * (fitted ? rate * static_cast<double>(shots.size()) : 1);
  for (const Shot& shot : shots) alarms += screen(shot.agreement, shot.noise, calibration).suspected ? 1 : 0;
  calibration.false_alarms = rate_of(std::min(alarms / static_cast<double>(shots.size()), 1.0), people);
}

inline Calibration calibrate_photos(Pipeline pipeline, const Photos& photos, const CalibrationSettings& settings,
                                    const RunOptions& options) {
  // Scores are probabilities only if every row is, which shows at the end.
  Calibration calibration{settings.embeddings ? OutputKind::embeddings : OutputKind::logits, 0, pipeline.size};
  Shots shots = shots_of_strangers(photos.size());
  std::vector<double> as_probabilities, between_photos;
  std::vector<float> first;
  pipeline.for_each_answer(photos, nullptr, options, [&](std::size_t i, const Answer& answer) {
    const Row raw = answer.raw, purified = answer.purified;
    if (!first.empty()) {
      const bool probable = !settings.embeddings && are_probabilities(raw) && are_probabilities(first);
      between_photos.push_back(agreement(raw, first, probable ? OutputKind::probabilities : calibration.outputs));
    } else {
      first.assign(raw.begin(), raw.end());
    }
    shots[i].noise = answer.noise, shots[i].agreement = agreement(raw, purified, calibration.outputs);
    if (!settings.embeddings && are_probabilities(raw) && are_probabilities(purified)) {
      as_probabilities.push_back(agreement(raw, purified, OutputKind::probabilities));
    }
    if (const auto why = why_not_one_face(answer.quality); !why.empty()) calibration.left_out.emplace(i, why);
  });
  check_that_photos_differ(between_photos);
  calibration.width = pipeline.width;
  if (as_probabilities.size() == shots.size()) {
    calibration.outputs = OutputKind::probabilities;
    for (Shot& shot : shots) shot.agreement = as_probabilities[shot.place];
  }
  check_left_out(calibration.left_out, photos.size(), "photos");
  drop(shots, calibration.left_out);
  leave_out_alarms(shots, settings.noise_test.value_or(false), calibration.left_out);
  set_alarms(calibration, shots, settings);
  return calibration;
}

/// New alarms for a calibration that verifies. The thresholds of the scores stay.
inline Calibration refresh_alarms(Calibration calibration, Pipeline pipeline, const Photos& photos,
                                  const CalibrationSettings& settings, const RunOptions& options) {
  Calibration::Verification& found = calibration.verification.value();
  Shots shots = shots_of_strangers(photos.size());
  LeftOut& out = calibration.left_out = {};
  measure(shots, pipeline, photos, options, out);
  leave_out_unusable(shots, found.usability.value(), out);
  check_left_out(out, photos.size(), "photos");
  drop(shots, out);
  check_that_photos_differ(measured(shots, [&](const Shot& shot) { return unit_cosine(shot.raw, shots.front().raw); }));
  leave_out_alarms(shots, settings.noise_test.value_or(false), out);
  const double before = calibration.agreement_threshold;
  set_alarms(calibration, shots, settings);
  // Photos from a log may hold attacks, which would switch the alarm off. No camera that was tried moves it so far.
  if (const double now = calibration.agreement_threshold; 1 - now > 0.1 + 1.4 * (1 - before)) {
    fail("the photos would lower the agreement's threshold from ", std::setprecision(2), before, " to ", now,
         ", as attacked ones do: use only photos that you trust, or if these are clean, calibrate again");
  }
  allow_for_cameras(calibration, pipeline, sample_of(pipeline, photos, shots), shots, settings, options);
  return calibration;
}

}  // namespace iwmf::detail::guard
