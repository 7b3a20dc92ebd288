#pragma once
// Song et al., Score-Based Generative Modeling through Stochastic Differential Equations, 2021.
// The reverse SDE is solved as DiffPure solves it (Nie et al., 2022).

#include <iwmf/diffusion/sampler.hpp>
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

struct ReverseSdeSettings {
  double strength = 1;         ///< The share of the schedule to walk back.
  std::optional<int> steps{};  ///< By default, one for each timestep.
  bool ode = false;            ///< Follows the probability flow, which adds no noise.
};

template <ScoreNetwork N>
class ReverseSde : public detail::Sampler<ReverseSde<N>, N> {
  using Base = detail::Sampler<ReverseSde<N>, N>;
  using T = typename N::Scalar;
  friend Base;

 public:
  explicit ReverseSde(const N& network, const ReverseSdeSettings& settings = {})
      : Base(network, purifying_timesteps(network.schedule(), settings.strength, settings.steps)),
        forward_(network.schedule()),
        ode_(settings.ode) {}

 private:
  /// Euler-Maruyama on Anderson's reversal: dx = (drift x - diffusion^2 score) dtime + diffusion dw.
  /// The ODE takes half of the score's term, and no noise.
  void walk(Batch<T>& x, detail::Run& run) const {
    const int size = Schedule(this->network().schedule()).size();
    Prediction<T> prediction;
    for (std::size_t k = 1; k <= this->timesteps().size(); ++k) {
      const int t = this->timesteps()[k - 1], p = detail::timestep_after(this->timesteps(), k);
      const double time = (t + 1.0) / size;
      const double step = std::max(p + 1.0, 0.01) / size - time;  // DiffPure stops just short of 0
      run.predict(this->network(), x, std::min(t + 1, size - 1), prediction);

      const auto of_x = static_cast<T>(forward_.drift(time));
      // score = -epsilon / deviation
      const auto of_epsilon = static_cast<T>((ode_ ? 0.5 : 1) * forward_.beta(time) / forward_.deviation(time));
      detail::change_each(x, prediction.noise, [=](T value, T epsilon) {
        return value + static_cast<T>(step) * (of_x * value + of_epsilon * epsilon);
      });
      if (!ode_) run.add_noise(x, k, forward_.diffusion(time) * std::sqrt(-step));
    }
  }

  VpSde forward_;
  bool ode_;
};

}  // namespace iwmf
