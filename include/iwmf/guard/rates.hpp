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

/// The rule of three: with fewer than 3 / rate pairs of people, even no accepted pair would not bear the rate out.
inline std::size_t people_for_accepts(double rate) {
  return static_cast<std::size_t>(std::ceil(0.5 + std::sqrt(0.25 + 6 / rate) - slack));
}

/// With so many people, a fitted tail is trusted for rates this many times as low as their ranks can give.
constexpr std::size_t people_for_a_tail = 30;
constexpr double tail_reach = 10;

/// Peaks over a threshold, with an exponential tail: its scale is their mean excess. That is cautious for any tail that
/// is lighter, as a normal one is. The scale is then raised by about its standard error.
struct Peaks {
  double base, count, scale;

  /// `highest` falls, and ends with the threshold.
  Peaks(const std::vector<double>& highest, std::size_t people)
      : base(highest.back()),
        count(std::max(static_cast<double>(highest.size()) - 1, 1.0)),
        scale(std::max(std::reduce(highest.begin(), highest.end() - 1) / count - base, 0.0) *
              (1 + 1 / std::sqrt(static_cast<double>(people)))) {}

  /// The value that is exceeded so many `times`, on average.
  [[nodiscard]] double exceeded(double times) const { return base + scale * std::log(count / times); }
};

/// Clopper and Pearson's interval, for a share that is as sure as one from this many independent trials.
inline Rate rate_of(double share, std::size_t trials) {
  const double events = share * static_cast<double>(trials);
  const int count = static_cast<int>(trials);
  return {share, clopper_pearson_lower(static_cast<int>(events + slack), count, 0.025),
          1 - clopper_pearson_lower(count - static_cast<int>(std::ceil(events - slack)), count, 0.025)};
}

/// Of the impostor pairs that one person is in, on either side.
struct Tally {
  double accepted = 0, pairs = 0;
};

/// Pairs that share a person are not independent, so the number of trials comes from the spread between people: the
/// variance of a U-statistic.
inline Rate impostor_rate(std::vector<Tally> tallies) {
  std::erase_if(tallies, [](const Tally& tally) { return tally.pairs == 0; });
  const auto people = static_cast<double>(tallies.size());
  double accepted = 0, pairs = 0, variance = 0;
  for (const Tally& tally : tallies) accepted += tally.accepted / 2, pairs += tally.pairs / 2;
  const double share = accepted / pairs, most = people * (people - 1) / 2;
  for (const Tally& tally : tallies) {
    variance += std::pow((tally.accepted - share * tally.pairs) / pairs, 2) * people / (people - 1);
  }
  const double trials = variance > 0 ? std::min(share * (1 - share) / variance, most) : most;
  return rate_of(share, static_cast<std::size_t>(std::max(trials, 1.0)));
}

}  // namespace iwmf::detail::guard
