#pragma once
// Which order statistic gives a rate, how many photos that takes, and the rates' intervals.

#include <iwmf/guard/calibration.hpp>
#include <iwmf/purifiers/confidence.hpp>
#include <numeric>

namespace iwmf::detail::guard {

/// So that 0.01 * 100 counts as 1, however it is rounded.
constexpr double slack = 1e-9;

/// A threshold at the k-th most extreme value, of `each` photos from every one of `people`, stops at most
/// (k - 1 + each) / (each * (people + 1)) of a new person's photos, on average: among everyone's photos, the new
/// person's included, such a photo ranks k - 1 + each at most. This is the largest k that keeps to the rate.
inline std::size_t alarm_rank(double rate, std::size_t people, std::size_t each) {
  const auto most = static_cast<std::size_t>(rate * static_cast<double>(each * (people + 1)) + slack);
  return std::max(most, each) + 1 - each;
}

/// With fewer, not even the most extreme value keeps to the rate.
inline std::size_t people_for_alarms(double rate) { return static_cast<std::size_t>(std::ceil(1 / rate - 1 - slack)); }

/// The impostors' threshold is the k-th highest of their scores.
inline std::size_t impostor_rank(double rate, std::size_t people) {
  return static_cast<std::size_t>(rate * static_cast<double>(people * (people - 1)) + slack);
}

/// The rule of three: with fewer than 3 / rate pairs of people, even no accepted pair would not bear the rate out.
inline std::size_t people_for_accepts(double rate) {
  return static_cast<std::size_t>(std::ceil(0.5 + std::sqrt(0.25 + 6 / rate) - slack));
}

/// Clopper and Pearson's interval, for a share that is as sure as one from this many independent trials.
inline Rate rate_of(double share, std::size_t trials) {
  const double events = share * static_cast<double>(trials);
  const int count = static_cast<int>(trials);
  return {share, clopper_pearson_lower(static_cast<int>(events + slack), count, 0.025),
          1 - clopper_pearson_lower(count - static_cast<int>(std::ceil(events - slack)), count, 0.025)};
}

/// `accepted[i]` counts the accepted impostor pairs that person i is in, on either side. Pairs that share a person
/// are not independent, so the number of trials comes from the spread between people: the variance of a U-statistic.
inline Rate impostor_rate(const std::vector<std::size_t>& accepted) {
  const auto people = static_cast<double>(accepted.size());
  const double pairs = people * (people - 1);
  const double share = static_cast<double>(std::reduce(accepted.begin(), accepted.end())) / (2 * pairs);
  double variance = 0;
  for (const std::size_t count : accepted) {
    variance += 4 * std::pow(static_cast<double>(count) / (2 * (people - 1)) - share, 2) / pairs;
  }
  const double trials = variance > 0 ? std::min(share * (1 - share) / variance, pairs / 2) : pairs / 2;
  return rate_of(share, static_cast<std::size_t>(std::max(trials, 1.0)));
}

}  // namespace iwmf::detail::guard
