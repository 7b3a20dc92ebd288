#pragma once
// What a guard learns from clean photos. iwmf/io/calibration.hpp stores it.

#include <iwmf/guard/model.hpp>
#include <iwmf/guard/photos.hpp>
#include <map>
#include <optional>
#include <string>

namespace iwmf {

struct CalibrationSettings {
  double false_accepts = 1e-3;  ///< The share of ordinary impostors who may get in. It needs pairs of photos.
  double false_alarms = 0.01;   ///< The share of clean images that may be suspected.
  std::optional<Size> size{};   ///< What the model takes; by default its own size(), or else the photos'.
  bool embeddings = false;      ///< Without pairs: the model returns embeddings, not class scores.
  /// Also suspect more colour noise than the photos have, at half the false alarms. It suits one fixed camera.
  std::optional<bool> noise_test{};
  /// With a hardened copy: the share of genuine photos that may be rejected in all. Its score takes what the other
  /// tests leave, since each step up in that threshold costs an attacker more.
  double false_rejects = 0.05;
  std::optional<double> threshold{};  ///< The matcher's known one, as a cosine, in place of false_accepts.
  bool cameras = true;                ///< For verification: allow for simulated cameras too.
};

/// A share, and its 95% interval.
struct Rate {
  double value = 0, low = 0, high = 1;
};

struct Calibration {
  /// Beyond `start`, the impostors' raw scores thin out as exp(-(atanh(score) - atanh(start)) / scale).
  struct Tail {
    double start = 1, scale = 0;
  };

  /// A photo outside these limits is unusable.
  struct Usability {
    double least_aspect = 0, most_aspect = 0;  ///< Width over height.
    double least_contrast = 0, least_sharpness = 0;
    std::vector<std::vector<float>> crowds{};  ///< The directions in which the model puts spoilt photos.
    double most_likeness = 1;                  ///< An embedding's highest cosine with those.
    double usual_likeness = 1;                 ///< A pair that shares more needs a higher raw score.
  };

  /// The hardened copy's cosine with the template must be above the threshold. The probe stands for its weights.
  struct Hardened {
    double score_threshold = 1;
    std::vector<float> probe{};
  };

  /// The purified score must be higher by `penalty` for each unit of blotches beyond the usual.
  struct Blotches {
    double usual = 1, penalty = 0;
  };

  /// The calibration's own scores, counted in equal bins from -1 to 1.
  struct Histogram {
    std::vector<std::size_t> genuine{}, impostor{};
  };

  /// What photos of known people add.
  struct Verification {
    double score_threshold = 1;      ///< The purified photo's cosine with the template must be above it.
    double raw_score_threshold = 1;  ///< So must the raw photo's.
    Rate false_accepts{};
    Rate genuine_rejected{};
    /// A file of version 1 lacks all that follows. A guard then assumes these two.
    std::optional<Tail> tail{};
    std::optional<Usability> usability{};
    std::optional<Hardened> hardened{};
    double exposure = 0;  ///< A photo that is dimmer is brightened to it, before it is purified.
    Blotches blotches{};
    Histogram scores{}, raw_scores{};
  };

  OutputKind outputs = OutputKind::embeddings;
  std::size_t width = 0;                    ///< Of the model's output for one image.
  Size size{};                              ///< Every image is resized to it, before it is purified.
  std::size_t photos = 0;                   ///< That it was made from.
  double agreement_threshold = 1;           ///< An image whose agreement is lower is suspected.
  std::optional<double> noise_threshold{};  ///< So is one whose noise is higher.
  Rate false_alarms{};
  std::optional<Verification> verification{};

  /// Empty for a purifier that was not made by name.
  std::string method{};
  std::map<std::string, std::string> settings{};
  /// Samples of what the purifier and the model make of fixed pictures. They stand for the weights.
  std::vector<float> purifier_probe{}, model_probe{};

  /// The photos, or with pairs the people, that were not used: each one's place in its list, and why.
  std::map<std::size_t, std::string> left_out{};
};

namespace detail::guard {

constexpr std::size_t score_bins = 200;

template <class... Parts>
[[noreturn]] void refuse_calibration(const Parts&... parts) {
  fail(ErrorKind::bad_model, "the calibration was made ", parts..., ": use the same, or calibrate again");
}

inline const Calibration::Verification& verification_of(const Calibration& calibration) {
  if (calibration.verification) return *calibration.verification;
  fail(ErrorKind::bad_setting,
       "the calibration has no thresholds for verification: calibrate on pairs of photos, or with people");
}

inline void check_usability(const Calibration::Usability& usability, std::size_t width) {
  check_range("least_aspect", usability.least_aspect, 0, 1e9);
  check_range("most_aspect", usability.most_aspect, usability.least_aspect, 1e9);
  check_range("least_contrast", usability.least_contrast, 0, 1);
  check_range("least_sharpness", usability.least_sharpness, 0, 1);
  check_range("most_likeness", usability.most_likeness, 0, 1);
  check_range("usual_likeness", usability.usual_likeness, 0, 1);
  for (const std::vector<float>& crowd : usability.crowds) {
    if (crowd.size() != width || first_outside(Row(crowd), -1.0F, 1.0F) != width) {
      fail("each of the calibration's crowds must be ", width, " values from -1 to 1: calibrate again");
    }
  }
}

/// A NaN would pass or fail every test, as the compiler chose.
inline void check_calibration(const Calibration& calibration) {
  blaming_the_model([&] {
    check_size(calibration.size);
    if (calibration.width < 2) fail("the calibration's width must be at least 2, but is ", calibration.width);
    check_range("agreement_threshold", calibration.agreement_threshold, -1, 1);
    check_range("noise_threshold", calibration.noise_threshold.value_or(0), 0, 2);
    if (!calibration.verification) return;
    if (calibration.outputs != OutputKind::embeddings) fail("a calibration for verification must be of embeddings");
    check_range("score_threshold", calibration.verification->score_threshold, -1, 1);
    check_range("raw_score_threshold", calibration.verification->raw_score_threshold, -1, 1);
    check_range("exposure", calibration.verification->exposure, 0, 1);
    check_range("the usual blotches", calibration.verification->blotches.usual, 0, 10);
    check_range("the blotches' penalty", calibration.verification->blotches.penalty, 0, 1000);
    if (const auto& hardened = calibration.verification->hardened) {
      check_range("the hardened score_threshold", hardened->score_threshold, -1, 1);
    }
    if (const auto& tail = calibration.verification->tail) {
      check_range("the tail's start", tail->start, -1, 1);
      check_range("the tail's scale", tail->scale, 0, 100);
    }
    if (const auto& usability = calibration.verification->usability) check_usability(*usability, calibration.width);
  });
}

}  // namespace detail::guard
}  // namespace iwmf
