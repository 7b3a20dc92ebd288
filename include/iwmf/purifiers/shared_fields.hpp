#pragma once
// The fields that the settings of several purifiers have.

#include <array>
#include <iwmf/core/fields.hpp>
#include <iwmf/diffusion/score_network.hpp>

namespace iwmf {

constexpr std::array<std::string_view, 3> choice_names(Variance /*unused*/) {
  return {"fixed_small", "fixed_large", "learned_range"};
}

namespace detail::fields {

inline constexpr Field steps{"steps", "Solver steps", 1, Schedule::max_size};
inline constexpr Field strength{"strength", "The share of the schedule to noise the image to", 0, 1};
inline constexpr Field rounds{"rounds", "Times to noise the image and walk back", 1, 1000};
inline constexpr Field timesteps{"timesteps", "A descending list such as 80,40,10, in place of strength and steps"};
inline constexpr Field clip{"clip", "Whether to clip the clean estimate at each step"};

/// How much a method can take differs.
constexpr Field sigma(double most) { return {"sigma", "The noise to remove, where white is 1", 0, most, "sigma_y"}; }
constexpr Field eta(double most) { return {"eta", "The share of fresh noise in a step", 0, most}; }

}  // namespace detail::fields
}  // namespace iwmf
