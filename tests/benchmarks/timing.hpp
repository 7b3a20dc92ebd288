#pragma once

#include <algorithm>
#include <chrono>
#include <fstream>
#include <string>
#include <vector>

namespace bench {

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

/// After one run to warm up: the median of at least three runs, and of as many as fit in `budget` seconds.
template <class Work>
double median_seconds(const Work& work, double budget = 1.5) {
  work();
  std::vector<double> times;
  while (times.size() < 3 || budget > 0) budget -= times.emplace_back(seconds_of(work));
  return median(times);
}

/// Unlike getrusage, this does not count what the parent held when it forked.
inline double peak_megabytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024 / 1e6;
}

}  // namespace bench
