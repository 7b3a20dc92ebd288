#pragma once
// Song et al., Score-Based Generative Modeling through Stochastic Differential Equations, 2021.

#include <iwmf/diffusion/schedule.hpp>

namespace iwmf {

/// The forward, variance-preserving SDE of a schedule: dx = drift(time) x dtime + diffusion(time) dw, for time in
/// [0, 1]. Its beta joins the schedule's betas by straight lines: 0.1 + 19.9 time for the usual schedule.
class VpSde {
 public:
  explicit VpSde(Schedule schedule = {}) : schedule_(std::move(schedule)) {
    std::vector<double> integrals{0};
    for (int knot = 0; knot < intervals(); ++knot) {
      integrals.push_back(integrals.back() + (knot_beta(knot) + knot_beta(knot + 1)) / 2 / intervals());
    }
    integrals_ = std::make_shared<const std::vector<double>>(std::move(integrals));
  }

  [[nodiscard]] double beta(double time) const {
    const int knot = knot_before(time);
    return std::lerp(knot_beta(knot), knot_beta(knot + 1), time * intervals() - knot);
  }

  [[nodiscard]] double drift(double time) const { return -beta(time) / 2; }
  [[nodiscard]] double diffusion(double time) const { return std::sqrt(beta(time)); }

  /// The deviation of the noise that has built up by this time.
  [[nodiscard]] double deviation(double time) const {
    const int knot = knot_before(time);
    const double rest = (knot_beta(knot) + beta(time)) / 2 * (time - static_cast<double>(knot) / intervals());
    return std::sqrt(-std::expm1(-(*integrals_)[static_cast<std::size_t>(knot)] - rest));
  }

 private:
  [[nodiscard]] int intervals() const { return std::max(schedule_.size() - 1, 1); }
  [[nodiscard]] double knot_beta(int knot) const {
    return schedule_.size() * schedule_.beta(std::min(knot, schedule_.size() - 1));
  }
  [[nodiscard]] int knot_before(double time) const {
    detail::check_range("the SDE's time", time, 0, 1);
    return std::min(static_cast<int>(time * intervals()), intervals() - 1);
  }

  Schedule schedule_;
  std::shared_ptr<const std::vector<double>> integrals_;
};

}  // namespace iwmf
