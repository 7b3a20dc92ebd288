#pragma once
// Finds the mistakes in a calibration's photos. A threshold is an extreme value, so one bad photo could set it.

#include <iwmf/guard/impostors.hpp>
#include <iwmf/guard/rule.hpp>

namespace iwmf::detail::guard {

using LeftOut = std::map<std::size_t, std::string>;

constexpr const char* check_the_preprocessing =
    "the model's mean and std, with white as 1 unless it is given a scale of 255, and its channel order";

inline double quantile(std::vector<double> values, double share) {
  const auto at = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

/// `agreements` are between the outputs for different photos.
inline void check_that_photos_differ(const std::vector<double>& agreements) {
  if (agreements.empty() || quantile(agreements, 0.5) < 0.995) return;
  fail("the model answers nearly the same for different photos: see that they are not copies of one, and check ",
       check_the_preprocessing);
}

/// Leaves out the owners of values so high that an exponential tail would give fewer than 1 in 50,000. Up to a
/// twentieth of the values cannot move that limit. Value i is of owner i % `owners`.
inline void leave_out_outliers(const std::vector<double>& values, std::size_t owners, const char* why, LeftOut& out) {
  const double high = quantile(values, 0.95), limit = high + 5 * (high - quantile(values, 0.75)) + 1e-3;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] > limit) out.emplace(i % owners, why);
  }
}

inline void leave_out_alarms(std::vector<double> agreements, const std::vector<double>& noises, std::size_t owners,
                             bool noise_test, LeftOut& out) {
  for (double& agreement : agreements) agreement = 1 - agreement;
  if (noise_test) leave_out_outliers(noises, owners, "the photo has far more colour noise than the rest", out);
  leave_out_outliers(agreements, owners, "purification changes the model's answer far more than for the rest", out);
}

/// Leaves out pairs that are one photo, and those whose person is found elsewhere in the lists.
inline void leave_out_wrong_pairs(const UnitRows& templates, const UnitRows& presented, const Context& context,
                                  LeftOut& out) {
  const std::size_t people = templates.size();
  std::vector<double> own, strangers;
  for (std::size_t i = 0; i < people; ++i) {
    own.push_back(unit_cosine(presented[i], templates[i]));
    if (own[i] > 0.9999) out.emplace(i, "the enrolled and the genuine photo are the same one: take two");
    // From far along the list, since the photos of one person tend to be neighbours.
    for (std::size_t k = 0; k < std::min<std::size_t>(people / 4, 8); ++k) {
      strangers.push_back(unit_cosine(presented[i], templates[(i + people / 2 + k) % people]));
    }
  }
  check_that_photos_differ(strangers);

  // A score that is usual for one person, and that no look-alike among so many pairs should reach.
  const double deviation = (fisher(quantile(strangers, 0.75)) - fisher(quantile(strangers, 0.25))) / 1.35;
  const double deviations = std::max(6.0, 1.2 * std::log(static_cast<double>(people)));
  const double same =
      std::max(quantile(own, 0.1), std::tanh(fisher(quantile(strangers, 0.5)) + deviations * deviation));
  for_each_impostor(templates, presented, context, [&](std::size_t i, std::size_t j, double score) {
    if (score <= same) return;
    if (own[i] < score / 2) {
      out.emplace(i, "the genuine photo is of someone else's enrolled one: give both lists in one order");
    } else {
      out.emplace(std::max(i, j), "the person is in the lists more than once: give each person one pair");
    }
  });
}

/// Up to a twentieth are accidents. More are a mistake in the whole, and the commonest reason is its likely cause.
inline void check_left_out(const LeftOut& out, std::size_t people) {
  if (20 * out.size() <= people) return;
  std::map<std::string, std::size_t> counts;
  for (const auto& [index, why] : out) ++counts[why];
  const auto rarer = [&](const auto& a, const auto& b) { return counts[a.second] < counts[b.second]; };
  const auto& [index, why] = *std::max_element(out.begin(), out.end(), rarer);
  fail(out.size(), " of ", people, " people cannot be used, such as number ", index, ": ", why);
}

/// Value i is of owner i % `owners`.
template <class T>
std::vector<T> without(const std::vector<T>& values, const LeftOut& out, std::size_t owners) {
  std::vector<T> kept;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!out.contains(i % owners)) kept.push_back(values[i]);
  }
  return kept;
}

}  // namespace iwmf::detail::guard
