#pragma once
// The scores between different people, and their tail.

#include <Eigen/Core>
#include <iwmf/core/context.hpp>
#include <iwmf/guard/measures.hpp>
#include <iwmf/guard/rates.hpp>
#include <queue>

namespace iwmf::detail::guard {

using UnitRows = std::vector<Row>;

/// Calls `visit(i, j, cosine)` for each presented photo i and template j of another person. All the scores at once
/// might not fit in memory.
template <class Visit>
void for_each_impostor(const UnitRows& templates, const UnitRows& presented, const Context& context, Visit visit) {
  const auto as_columns = [](const UnitRows& rows) {
    Eigen::MatrixXf matrix(rows.front().size(), rows.size());
    float* to = matrix.data();
    for (const Row row : rows) to = std::copy(row.begin(), row.end(), to);
    return matrix;
  };
  const Eigen::MatrixXf enrolled = as_columns(templates), shown = as_columns(presented);
  for (Eigen::Index first = 0, together = 128; first < shown.cols(); first += together) {
    context.check_stop();
    const Eigen::MatrixXf scores =
        enrolled.transpose() * shown.middleCols(first, std::min(together, shown.cols() - first));
    const float* score = scores.data();
    for (auto i = static_cast<std::size_t>(first); score != scores.data() + scores.size(); ++i) {
      for (std::size_t j = 0; j < templates.size(); ++j, ++score) {
        if (i != j) visit(i, j, std::clamp<double>(*score, -1, 1));
      }
    }
  }
}

/// Fisher's transform. On its scale, the cosines of unrelated vectors are close to normal.
inline double fisher(double cosine) { return std::atanh(std::clamp(cosine, -1 + 1e-7, 1 - 1e-7)); }

/// Peaks over a threshold, with an exponential tail: its scale is the mean excess of the highest scores. That is
/// cautious for any tail that is lighter, as a normal one is. The scale is then raised by about its standard error.
inline Calibration::Tail impostor_tail(const UnitRows& templates, const UnitRows& presented, double rate,
                                       const Context& context) {
  const std::size_t people = templates.size(), rank = std::max<std::size_t>(impostor_rank(rate, people), 1);
  const std::size_t peaks = std::max(rank, std::min({10 * rank, people * (people - 1) / 4, std::size_t{100'000}}));
  std::priority_queue<double, std::vector<double>, std::greater<>> highest;
  for_each_impostor(templates, presented, context, [&](std::size_t /*i*/, std::size_t /*j*/, double score) {
    if (highest.size() <= peaks || score > highest.top()) highest.push(score);
    if (highest.size() > peaks + 1) highest.pop();
  });
  Calibration::Tail tail;
  const double base = fisher(highest.top());
  for (; !highest.empty(); highest.pop()) {
    if (highest.size() == rank) tail.start = highest.top();
    tail.scale += (fisher(highest.top()) - base) / static_cast<double>(peaks);
  }
  tail.scale *= 1 + 1 / std::sqrt(static_cast<double>(people));
  return tail;
}

/// For a file of version 1. If the scores' median is 0 or more, and the logarithm of their tail is concave, the tail
/// falls at least as fast beyond the threshold as it did from the median to there.
inline Calibration::Tail assumed_tail(const Calibration::Verification& found) {
  const double start = std::min(found.score_threshold, found.raw_score_threshold);
  return {start, std::max(fisher(start), 0.0) / std::log(0.5 / std::clamp(found.false_accepts.high, 1e-9, 0.25))};
}

/// The raw score that impostors pass `chances` times as seldom as the tail's start. By the union bound, the rate of
/// one comparison then holds for that many together.
inline double threshold_for(double chances, const Calibration::Tail& tail) {
  return chances <= 1 ? tail.start : std::tanh(fisher(tail.start) + tail.scale * std::log(chances));
}

}  // namespace iwmf::detail::guard
