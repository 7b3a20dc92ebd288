#pragma once
// Makes room in a calibration for other light and cameras than those of its photos.

#include <iwmf/guard/answers.hpp>
#include <iwmf/guard/cameras.hpp>
#include <iwmf/guard/impostors.hpp>

namespace iwmf::detail::guard {

using Sample = std::vector<Image<float>>;

/// One photo of each of the first 32 people, as the model takes it.
inline Sample sample_of(const Pipeline& pipeline, const Photos& photos, const Shots& shots) {
  Sample sample;
  std::size_t next_person = 0;
  for (const Shot& shot : shots) {
    if (shot.person < next_person || !shot.presented || sample.size() == 32) continue;
    auto batch = pipeline.rgb_batch(1);
    if (pipeline.put(checked_photo(photos, shot.place), batch, 0).faces != 1) continue;
    sample.push_back(only_image(std::move(batch)));
    next_person = shot.person + 1;
  }
  return sample;
}

/// The level that dim photos are brightened to, which nine in ten ordinary faces reach. It is 0, for none, if the
/// model's answer depends on the light.
inline double exposure_for(const GuardedModel& model, const Sample& sample) {
  std::vector<double> kept{0};
  for (std::size_t i = 0; i < std::min<std::size_t>(sample.size(), 6); ++i) {
    Batch<float> photo = batch_of_one(sample[i]);
    const ModelOutputs bright = model(photo);
    scale(photo, 0.5F);
    const ModelOutputs dim = model.unchecked(photo, bright.size());
    kept.push_back(
        fault_of(row_of(dim, 0)) != nullptr ? 0 : agreement(row_of(bright, 0), row_of(dim, 0), OutputKind::embeddings));
  }
  return quantile(kept, 0.5) > 0.85 ? 0.6 : 0;
}

/// How far the worst camera lowers the usual agreement, on Fisher's scale. That is what three in four photos
/// lose, which is not chance. A camera that the model itself cannot see through does not count.
inline double agreement_lost(Pipeline pipeline, const Sample& sample, const RunOptions& given) {
  const std::size_t count = std::min<std::size_t>(sample.size(), 16), cameras = camera_names.size();
  const Photos photos(count * (cameras + 1), [&](std::size_t i) {
    return i < count ? sample[i] : through_camera(static_cast<Camera>(i / count - 1), sample[i % count], i);
  });
  RunOptions options = given;
  options.on_step = {}, options.image_ids.clear();
  for (std::size_t i = 0; i < photos.size(); ++i) options.image_ids.push_back(i % count);
  pipeline.detector = nullptr, pipeline.hardened = nullptr;
  Shots clean(count);
  std::vector<std::vector<double>> lost(cameras), seen(cameras);
  pipeline.for_each_answer(photos, nullptr, options, [&](std::size_t i, const Answer& answer) {
    const double found = fisher(agreement(answer.raw, answer.purified, OutputKind::embeddings));
    if (Shot& own = clean[i % count]; i < count) {
      own.raw = unit(answer.raw), own.agreement = found;
    } else {
      lost[i / count - 1].push_back(own.agreement - found);
      seen[i / count - 1].push_back(unit_cosine(own.raw, answer.raw, length(answer.raw)));
    }
  });
  double most = 0;
  for (std::size_t k = 0; k < cameras; ++k) {
    if (quantile(seen[k], 0.5) > 0.8) most = std::max(most, quantile(lost[k], 0.25));
  }
  return most;
}

/// Sets the blotches that go free, to those of nine photos in ten from the worst camera, and lowers the alarm.
inline void allow_for_cameras(Calibration& calibration, const Pipeline& pipeline, const Sample& sample,
                              const Shots& shots, const CalibrationSettings& settings, const RunOptions& options) {
  double& usual = calibration.verification.value().blotches.usual = quantile(measured(shots, &Shot::blotches), 0.95);
  if (!settings.cameras || sample.empty()) return;
  for (std::size_t camera = 0; camera < camera_names.size(); ++camera) {
    std::vector<double> found;
    for (const Image<float>& photo : sample) {
      const Image<float> seen = through_camera(static_cast<Camera>(camera), photo, found.size());
      found.push_back(gain_for(seen.storage(), pipeline.exposure) * blotches(seen.storage(), pipeline.size));
    }
    usual = std::max(usual, quantile(found, 0.9));
  }
  // Under a purifier that hardly changes a clean photo, a camera's loss would switch the alarm off.
  const double lost = std::min(agreement_lost(pipeline, sample, options), 0.5);
  if (lost > 0) calibration.agreement_threshold = std::tanh(fisher(calibration.agreement_threshold) - lost);
}

}  // namespace iwmf::detail::guard
