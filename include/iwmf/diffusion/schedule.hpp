#pragma once
// Noise schedules, and the descending lists of timesteps that samplers walk.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iwmf/core/error.hpp>
#include <memory>
#include <numbers>
#include <optional>
#include <vector>

namespace iwmf {

/// How much noise each timestep holds. Timesteps count from 0; `Schedule::clean` is the state after the last step.
class Schedule {
 public:
  static constexpr int clean = -1;
  static constexpr int max_size = 1'000'000;

  /// The usual schedule, linear().
  Schedule() : Schedule(linear()) {}

  explicit Schedule(std::vector<double> betas) {
    detail::check_range("the number of betas", static_cast<double>(betas.size()), 1, max_size);
    Tables tables{std::move(betas), {}};
    double product = 1;
    for (const double beta : tables.betas) {
      const std::size_t t = tables.alpha_bars.size();
      if (!detail::within(beta, 0, 1) || beta == 0 || beta == 1)
        detail::fail(ErrorKind::bad_setting, "betas must be inside (0, 1), but the one at timestep ", t, " is ", beta);
      product *= 1 - beta;
      if (product == 1)
        detail::fail(ErrorKind::bad_setting, "the beta at timestep 0, ", beta, ", is too small to add any noise");
      if (product < 1e-60)
        detail::fail(ErrorKind::bad_setting, "the betas are too large: no signal is left by timestep ", t);
      tables.alpha_bars.push_back(product);
    }
    tables_ = std::make_shared<const Tables>(std::move(tables));
  }

  static Schedule linear(int size = 1000, double first = 1e-4, double last = 0.02) {
    return tabulate(size, [&](double t) { return std::lerp(first, last, t / std::max(size - 1, 1)); });
  }

  /// Linear in the square root of beta, as in latent diffusion.
  static Schedule scaled_linear(int size = 1000, double first = 0.00085, double last = 0.012) {
    return tabulate(size, [&](double t) {
      return std::pow(std::lerp(std::sqrt(first), std::sqrt(last), t / std::max(size - 1, 1)), 2);
    });
  }

  /// Nichol and Dhariwal, 2021; diffusers' squaredcos_cap_v2.
  static Schedule cosine(int size = 1000) {
    const auto signal = [&](double t) {
      return std::pow(std::cos((t / size + 0.008) / 1.008 * std::numbers::pi / 2), 2);
    };
    return tabulate(size, [&](double t) { return std::min(1 - signal(t + 1) / signal(t), 0.999); });
  }

  [[nodiscard]] int size() const { return static_cast<int>(tables_->betas.size()); }
  [[nodiscard]] const std::vector<double>& betas() const { return tables_->betas; }
  [[nodiscard]] double beta(int t) const { return tables_->betas[index(t)]; }

  /// The product of 1 - beta up to and including t.
  [[nodiscard]] double alpha_bar(int t) const { return t == clean ? 1 : tables_->alpha_bars[index(t)]; }

  /// The deviation of the noise in x_t / sqrt(alpha_bar).
  [[nodiscard]] double sigma(int t) const { return std::sqrt((1 - alpha_bar(t)) / alpha_bar(t)); }

  /// The first timestep whose sigma is at least this, in the network's units.
  [[nodiscard]] int first_timestep_with(double noise) const {
    for (int t = 0; t < size(); ++t) {
      if (sigma(t) >= noise) return t;
    }
    detail::fail(ErrorKind::bad_setting, "a noise level of ", noise, " is past the end of the schedule, ",
                 sigma(size() - 1));
  }

  void check_timestep(int t) const {
    if (t < 0 || t >= size())
      detail::fail(ErrorKind::bad_setting, "timestep ", t, " is outside the schedule, which runs from 0 to ",
                   size() - 1);
  }

 private:
  struct Tables {
    std::vector<double> betas, alpha_bars;
  };

  template <class Beta>
  static Schedule tabulate(int size, Beta beta) {
    detail::check_range("the number of timesteps", size, 1, max_size);
    std::vector<double> betas;
    betas.reserve(static_cast<std::size_t>(size));
    for (int t = 0; t < size; ++t) betas.push_back(beta(t));
    return Schedule(std::move(betas));
  }

  [[nodiscard]] std::size_t index(int t) const {
    check_timestep(t);
    return static_cast<std::size_t>(t);
  }

  std::shared_ptr<const Tables> tables_;
};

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
