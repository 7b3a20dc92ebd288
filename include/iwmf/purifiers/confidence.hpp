#pragma once
// The statistics behind a certificate. Both functions round towards the smaller radius.

#include <cmath>
#include <numbers>

namespace iwmf::detail {

/// The largest x in [low, high] found with `holds(x)`, for a condition that holds up to some point.
template <class Condition>
double last_where(double low, double high, const Condition& holds) {
  for (int i = 0; i < 60; ++i) {
    const double middle = (low + high) / 2;
    (holds(middle) ? low : high) = middle;
  }
  return low;
}

/// The one-sided Clopper-Pearson bound: the p at which this many successes or more have probability alpha (<= 1/2).
inline double clopper_pearson_lower(int successes, int trials, double alpha) {
  if (successes == 0) return 0;
  double log_choices = 0;
  for (int i = 1; i <= trials - successes; ++i) log_choices += std::log(static_cast<double>(successes + i) / i);
  return last_where(0, static_cast<double>(successes) / trials, [&](double p) {
    if (p >= 1) return false;
    double term = std::exp(log_choices + successes * std::log(p) + (trials - successes) * std::log1p(-p));
    double tail = term;
    for (int k = successes; k < trials && term > 1e-18 * tail; ++k) {  // the terms only fall, since p <= k / trials
      term *= (trials - k) / (k + 1.0) * p / (1 - p);
      tail += term;
    }
    return tail <= alpha;
  });
}

/// The inverse of the standard normal distribution function, for p from 1/2.
inline double normal_quantile(double p) {
  return last_where(0, 10, [&](double x) { return std::erfc(x / std::numbers::sqrt2) / 2 >= 1 - p; });
}

}  // namespace iwmf::detail
