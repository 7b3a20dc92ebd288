#pragma once
// The descending lists of timesteps that samplers walk.

#include <cstdint>
#include <iwmf/diffusion/schedule.hpp>
#include <optional>

namespace iwmf {

using Timesteps = std::vector<int>;

/// Exactly `steps` of them over the whole schedule, ending at 0: 950, 900, ..., 0 for 20 of 1000.
inline Timesteps sampling_timesteps(const Schedule& schedule, int steps) {
  detail::check_range("steps", steps, 1, schedule.size());
  Timesteps timesteps;
  for (std::int64_t k = steps - 1; k >= 0; --k) timesteps.push_back(static_cast<int>(k * schedule.size() / steps));
  return timesteps;
}

/// The first `strength` of the schedule, in `steps` equal strides or else one timestep at a time:
/// 99, 74, 49, 24 for a strength of 0.1 in 4 steps.
inline Timesteps purifying_timesteps(const Schedule& schedule, double strength, std::optional<int> steps = {}) {
  if (!detail::within(strength, 0, 1) || strength == 0)
    detail::fail(ErrorKind::bad_setting, "strength must be above 0 and at most 1, but is ", strength);
  const int length = std::max(1, static_cast<int>(std::lround(strength * schedule.size())));
  const int count = steps.value_or(length);
  if (count < 1 || count > length) {
    detail::fail(ErrorKind::bad_setting, "steps must be between 1 and ", length, " at a strength of ", strength,
                 ", but is ", count);
  }
  Timesteps timesteps;
  for (std::int64_t k = count; k > 0; --k) timesteps.push_back(static_cast<int>(k * length / count) - 1);
  return timesteps;
}

namespace detail {

/// A user's own list if there is one, checked, or else `steps` over the whole schedule.
inline Timesteps choose_timesteps(const Schedule& schedule, const Timesteps& given, int steps) {
  if (given.empty()) return sampling_timesteps(schedule, steps);
  for (std::size_t i = 0; i < given.size(); ++i) {
    schedule.check_timestep(given[i]);
    if (i > 0 && given[i] >= given[i - 1])
      fail(ErrorKind::bad_setting, "timesteps must descend, but ", given[i], " follows ", given[i - 1]);
  }
  return given;
}

/// Where step `k` (from 1) arrives.
inline int timestep_after(const Timesteps& timesteps, std::size_t k) {
  return k < timesteps.size() ? timesteps[k] : Schedule::clean;
}

}  // namespace detail
}  // namespace iwmf
