#pragma once
// What a guard answers. Each starts as a refusal.

#include <iwmf/core/compiler.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace iwmf {

struct Screening {
  bool suspected = true;  ///< The agreement or the noise has not passed.
  double agreement = -1;  ///< Between the model's outputs for the raw and the purified image; 1 at most.
  double noise = 0;       ///< How far the raw image's colour jumps from pixel to pixel, in [0, 1] units.
  bool agreement_passed = false;
  bool noise_passed = false;  ///< True too if the calibration has no such test.
  bool retake = false;  ///< The photo is unusable for matching. It takes a detector, or a calibration for verification.
  std::string_view retake_reason{};  ///< Which the person may be told, since no template affects it.

  /// The tests that failed, for the operator's log; empty if none did.
  [[nodiscard]] std::string reason() const {
    std::string text(retake_reason);
    if (!agreement_passed) add(text, "the raw and purified images disagree");
    if (!noise_passed) add(text, "the image has more colour noise than clean ones");
    return text;
  }

 protected:
  static void add(std::string& text, const char* test) { text.append(text.empty() ? "" : "; ").append(test); }
};

struct Classification : Screening {
  std::size_t label = 0;        ///< Of the purified image.
  std::size_t raw_label = 0;    ///< What the model alone would say.
  std::vector<float> scores{};  ///< The model's, for the purified image.
};

/// Only `accepted` and `retake` may reach the person who is verified: the rest would guide an attacker.
struct Verdict : Screening {
  bool accepted = false;               ///< Every score passed, the photo is usable, and no attack is suspected.
  double score = -1;                   ///< The cosine of the purified photo's embedding with the template.
  double raw_score = -1;               ///< That of the raw photo's.
  bool score_passed = false;           ///< Its threshold rises for a photo with blotches of colour.
  bool raw_score_passed = false;       ///< Its threshold rises with a gallery's size, and for two photos spoilt alike.
  std::size_t match = 0;               ///< The template's row.
  double hardened_score = -1;          ///< The cosine of the hardened copy's embedding, if the guard has one.
  bool hardened_score_passed = false;  ///< True too if it has none.
  std::string person{};                ///< Who was accepted, from a Gallery; otherwise empty.

  [[nodiscard]] std::string reason() const {
    std::string text = Screening::reason();
    if (retake && !suspected) return text;  // its scores mean nothing
    if (!score_passed) add(text, "the purified image does not match");
    if (!raw_score_passed) add(text, "the raw image does not match");
    if (!hardened_score_passed) add(text, "the hardened copy finds no match");
    return text;
  }
};

}  // namespace iwmf
