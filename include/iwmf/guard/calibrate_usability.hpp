#pragma once
// The limits of a usable photo, from a calibration's photos or without them.

#include <iwmf/guard/crowds.hpp>
#include <iwmf/guard/vetting.hpp>

namespace iwmf::detail::guard {

/// Just short of a 4:3 frame for a square crop.
constexpr double aspect_margin = 1.3;
/// About a blur of 3 pixels in a face of 112, and a tenth of its light. Matchers lose most people there.
constexpr double least_sharpness = 0.18, least_contrast = 5.0 / 255;

/// For a file of version 1, and for too few people to tell what is usual. The crowds then come from sketches, and a
/// photo is unusable if it would match one.
inline void assume_what_is_missing(Calibration& calibration, const GuardedModel& model) {
  Calibration::Verification& found = calibration.verification.value();
  if (!found.tail) found.tail = assumed_tail(found);
  if (found.usability) return;
  const double aspect = static_cast<double>(calibration.size.width) / static_cast<double>(calibration.size.height);
  const double matching = threshold_for(found.false_accepts.high / 2e-4, *found.tail);
  found.usability = {aspect / aspect_margin,
                     aspect * aspect_margin,
                     least_contrast,
                     least_sharpness,
                     find_crowds(model, sketched_faces(calibration.size), calibration, Context()),
                     std::max({matching, found.raw_score_threshold, 1.0 / 3})};
  // So low a threshold means that unrelated embeddings are nearly orthogonal, and so tells what clean photos share.
  if (within(found.tail->start, 0.2, 0.4)) found.usability->usual_likeness = 0.65 * found.tail->start;
}

/// The limits on pixels, which give way where the calibration's own photos are soft or faint.
inline Calibration::Usability pixel_limits(const Shots& shots) {
  const auto share = [&](double Quality::*measure, double at) {
    return quantile(measured(shots, [&](const Shot& shot) { return shot.quality.*measure; }), at);
  };
  return {share(&Quality::aspect, 0.05) / aspect_margin, share(&Quality::aspect, 0.95) * aspect_margin,
          std::min(least_contrast, share(&Quality::contrast, 0.5) / 10),
          std::min(least_sharpness, share(&Quality::sharpness, 0.5) * 0.45)};
}

/// Spoils a few photos, and learns from the shots how near clean ones come to those.
inline void fit_crowds(Calibration::Usability& usability, const GuardedModel& model, const Photos& sample,
                       const Shots& shots, const Calibration& calibration, const Context& context) {
  usability.crowds = find_crowds(model, sample, calibration, context);
  const std::vector<double> clean = measured(shots, [&](const Shot& shot) { return likeness(shot.raw, usability); });
  // Quartiles, which bad photos do not move. Even a Gumbel tail puts only about 1 in 200 beyond three times their
  // distance, and few photos leave that distance uncertain.
  const double upper = quantile(clean, 0.75), times = 3 + 80 / static_cast<double>(clean.size());
  usability.usual_likeness = std::min(upper, 1.0);
  usability.most_likeness = std::min(quantile(clean, 0.5) + times * (upper - quantile(clean, 0.25)), 1.0);
}

}  // namespace iwmf::detail::guard
