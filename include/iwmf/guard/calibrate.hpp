#pragma once
// From clean photos to the thresholds of the alarms. calibrate_pairs.hpp adds those of verification.

#include <iwmf/guard/answers.hpp>
#include <iwmf/guard/vetting.hpp>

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
  if (pairs) check_range("false_rejects", settings.false_rejects, 1e-8, 0.5);
  if (pairs && count > max_people) fail("got ", count, " people, but the limit is ", max_people, ": use a sample");
  const std::size_t for_alarms = people_for_alarms(alarms_of_each_test(settings, pairs));
  const std::size_t for_accepts = pairs ? people_for_accepts(settings.false_accepts) : 0;
  if (count >= std::max(for_alarms, for_accepts)) return;
  fail(for_accepts > for_alarms ? join("false_accepts of ", settings.false_accepts, " needs ", for_accepts)
                                : join("false_alarms of ", settings.false_alarms, " needs ", for_alarms),
       pairs ? " people" : " photos", ", but got ", count, ": add more, or allow a higher rate");
}

/// With pairs, the values are of two photos of every person, who counts as one trial.
inline void set_alarms(Calibration& calibration, std::vector<double> agreements, std::vector<double> noises, bool pairs,
                       const CalibrationSettings& settings) {
  const std::size_t given = agreements.size() / (pairs ? 2 : 1);
  agreements = without(agreements, calibration.left_out, given);
  noises = without(noises, calibration.left_out, given);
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

inline Calibration calibrate_photos(Pipeline pipeline, const Photos& photos, const CalibrationSettings& settings,
                                    const RunOptions& options) {
  // Scores are probabilities only if every row is, which shows at the end.
  const OutputKind otherwise = settings.embeddings ? OutputKind::embeddings : OutputKind::logits;
  std::vector<double> agreements, as_probabilities, noises, between_photos;
  std::vector<float> first;
  pipeline.for_each_answer(photos, nullptr, options, [&](std::size_t /*index*/, const Answer& answer) {
    const Row raw = answer.raw, purified = answer.purified;
    if (!first.empty()) {
      const bool probable = !settings.embeddings && are_probabilities(raw) && are_probabilities(first);
      between_photos.push_back(agreement(raw, first, probable ? OutputKind::probabilities : otherwise));
    } else {
      first.assign(raw.begin(), raw.end());
    }
    noises.push_back(answer.noise);
    agreements.push_back(agreement(raw, purified, otherwise));
    if (!settings.embeddings && are_probabilities(raw) && are_probabilities(purified)) {
      as_probabilities.push_back(agreement(raw, purified, OutputKind::probabilities));
    }
  });
  check_that_photos_differ(between_photos);
  const bool probabilities = as_probabilities.size() == photos.size();
  Calibration calibration{probabilities ? OutputKind::probabilities : otherwise, pipeline.width, pipeline.size};
  if (probabilities) agreements = as_probabilities;
  leave_out_alarms(agreements, noises, photos.size(), settings.noise_test.value_or(false), calibration.left_out);
  set_alarms(calibration, agreements, noises, false, settings);
  return calibration;
}

}  // namespace iwmf::detail::guard
