#pragma once
// The reverse SDE as DiffPure solves it (Nie et al., 2022), and its probability-flow ODE.

#include <iwmf/diffusion/sampler.hpp>
#include <iwmf/diffusion/vp_sde.hpp>

namespace iwmf {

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
