#pragma once
// A presented photo against one template, or against the best of many.

#include <iwmf/guard/rule.hpp>

namespace iwmf::detail::guard {

class Matcher {
 public:
  Matcher(const Templates& templates, const Calibration& calibration)
      : templates_(templates), thresholds_(verification_of(calibration)) {
    check_width(templates, calibration.width);
  }

  [[nodiscard]] Verdict against(std::size_t row, const Evidence& evidence) const {
    check_template(templates_, row);
    return judged(row, evidence, thresholds_.raw_score_threshold);
  }

  /// Among the templates whose raw score passes, one that is accepted beats the rest, and then the margin of the weaker
  /// score decides. If there is none, it is the one of the highest raw score.
  [[nodiscard]] Verdict best(const Evidence& evidence, std::size_t threads) const {
    const double raw = raw_threshold(thresholds_, templates_.size());
    const auto rank = [&](const Verdict& verdict) {
      return std::pair(verdict.accepted,
                       std::min(verdict.score - thresholds_.score_threshold, verdict.raw_score - raw));
    };
    const std::vector<float> scores = cosines(evidence.raw, threads);
    const auto highest = static_cast<std::size_t>(std::max_element(scores.begin(), scores.end()) - scores.begin());
    Verdict found = judged(highest, evidence, raw);
    for (std::size_t row = 0; row < scores.size(); ++row) {
      if (scores[row] <= raw) continue;
      if (Verdict other = judged(row, evidence, raw); rank(other) > rank(found)) found = std::move(other);
    }
    return found;
  }

 private:
  /// One pass through memory gives each template's length too, and so checks it.
  [[nodiscard]] std::vector<float> cosines(Row unit, std::size_t threads) const {
    const auto as_vector = [](Row row) {
      return Eigen::VectorXf::Map(row.data(), static_cast<Eigen::Index>(row.size()));
    };
    constexpr std::size_t together = 256;
    std::vector<float> scores(templates_.size());
    LightLoop{threads, scores.size() * unit.size() / 8}.for_each(
        ceil_div(scores.size(), together), [&](std::size_t part) {
          for (std::size_t i = part * together; i < std::min((part + 1) * together, scores.size()); ++i) {
            const auto row = as_vector(templates_[i]);
            const float product = row.dot(as_vector(unit)), square = row.squaredNorm();
            if (within(square, 1e-30F, 1e30F)) {
              scores[i] = product / std::sqrt(square);
            } else {
              check_template(templates_, i);
              scores[i] = static_cast<float>(unit_cosine(unit, templates_[i], length(templates_[i])));
            }
          }
        });
    return scores;
  }

  [[nodiscard]] Verdict judged(std::size_t row, const Evidence& evidence, double raw) const {
    Verdict verdict = judge(evidence, templates_[row], thresholds_, raw, length(templates_[row]));
    verdict.match = row;
    return verdict;
  }

  Templates templates_;
  const Calibration::Verification& thresholds_;
};

}  // namespace iwmf::detail::guard
