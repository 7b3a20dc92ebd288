#pragma once
// The scores between different people, and their tail.

#include <Eigen/Core>
#include <iwmf/core/context.hpp>
#include <iwmf/guard/rates.hpp>
#include <iwmf/guard/shots.hpp>
#include <queue>

namespace iwmf::detail::guard {

using Embedding = std::vector<float> Shot::*;

/// Calls `visit(i, j, cosine)` for that embedding of each presented shot i, and each template j of another person. All
/// the scores at once might not fit in memory.
template <class Visit>
void for_each_impostor(const Shots& shots, Embedding shown, const Context& context, Visit visit) {
  struct Side {
    std::vector<std::size_t> shots, people;
    Eigen::MatrixXf columns;
  };
  const auto side = [&](bool Shot::*role, Embedding embedding) {
    Side found;
    for (std::size_t i = 0; i < shots.size(); ++i) {
      if (shots[i].*role) found.shots.push_back(i), found.people.push_back(shots[i].person);
    }
    found.columns = Eigen::MatrixXf(shots.front().raw.size(), found.shots.size());
    float* to = found.columns.data();
    for (const std::size_t i : found.shots)
      to = std::copy((shots[i].*embedding).begin(), (shots[i].*embedding).end(), to);
    return found;
  };
  const Side enrolled = side(&Shot::enrolled, &Shot::raw), presented = side(&Shot::presented, shown);
  for (Eigen::Index first = 0, together = 256; first < presented.columns.cols(); first += together) {
    context.check_stop();
    const Eigen::MatrixXf scores =
        enrolled.columns.transpose() *
        presented.columns.middleCols(first, std::min(together, presented.columns.cols() - first));
    const float* score = scores.data();
    for (auto i = static_cast<std::size_t>(first); score != scores.data() + scores.size(); ++i) {
      for (std::size_t j = 0; j < enrolled.shots.size(); ++j, ++score) {
        if (presented.people[i] != enrolled.people[j])
          visit(presented.shots[i], enrolled.shots[j], std::clamp<double>(*score, -1, 1));
      }
    }
  }
}

inline std::size_t count_impostors(const Shots& shots) {
  std::map<std::size_t, std::size_t> own;
  std::size_t templates = 0, pairs = 0;
  for (const Shot& shot : shots) own[shot.person] += shot.enrolled ? 1 : 0, templates += shot.enrolled ? 1 : 0;
  for (const Shot& shot : shots) pairs += shot.presented ? templates - own[shot.person] : 0;
  return pairs;
}

inline void count_score(std::vector<std::size_t>& bins, double score) {
  bins.resize(score_bins);
  ++bins[std::min(static_cast<std::size_t>((score + 1) / 2 * score_bins), score_bins - 1)];
}

/// Fisher's transform. On its scale, the cosines of unrelated vectors are close to normal.
inline double fisher(double cosine) { return std::atanh(std::clamp(cosine, -1 + 1e-7, 1 - 1e-7)); }

/// It starts at the score that `rate` of the pairs exceed: one of theirs, or a fitted one if the people are too few.
/// All the scores are counted in `bins`.
inline Calibration::Tail impostor_tail(const Shots& shots, Embedding shown, double rate, const Context& context,
                                       std::vector<std::size_t>& bins) {
  const std::size_t people = count_people(shots), pairs = count_impostors(shots);
  const std::size_t rank =
      std::max<std::size_t>(static_cast<std::size_t>(rate * static_cast<double>(pairs) + slack), 1);
  const bool fitted = people < people_for_accepts(rate);
  const std::size_t wanted = std::max(10 * rank, 20 * pairs / (people * (people - 1)));
  const std::size_t peaks = std::max(rank, std::min({wanted, pairs / 4, std::size_t{100'000}}));
  std::priority_queue<double, std::vector<double>, std::greater<>> highest;
  for_each_impostor(shots, shown, context, [&](std::size_t /*i*/, std::size_t /*j*/, double score) {
    count_score(bins, score);
    if (highest.size() <= peaks || score > highest.top()) highest.push(score);
    if (highest.size() > peaks + 1) highest.pop();
  });
  std::vector<double> values(highest.size());
  for (; !highest.empty(); highest.pop()) values[highest.size() - 1] = fisher(highest.top());
  const Peaks tail(values, people);
  return {std::tanh(fitted ? tail.exceeded(rate * static_cast<double>(pairs)) : values[rank - 1]), tail.scale};
}

/// The score that `rate` of the pairs exceed, if they are normal on Fisher's scale. From few people it varies far less
/// than a fitted tail, but it is no bound.
inline double normal_threshold(const Shots& shots, Embedding shown, double rate, const Context& context) {
  const auto pairs = static_cast<double>(count_impostors(shots));
  double mean = 0, square = 0;
  for_each_impostor(shots, shown, context, [&](std::size_t /*i*/, std::size_t /*j*/, double score) {
    mean += fisher(score) / pairs, square += std::pow(fisher(score), 2) / pairs;
  });
  return std::tanh(mean + normal_quantile(1 - rate) * std::sqrt(std::max(square - mean * mean, 0.0)));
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
