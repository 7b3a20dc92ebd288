#pragma once
// The reverse SDE as DiffPure solves it (Nie et al., 2022), and its probability-flow ODE.

#include <iwmf/diffusion/euler_maruyama.hpp>
#include <iwmf/diffusion/sampler.hpp>
#include <iwmf/diffusion/vp_sde.hpp>

namespace iwmf {

struct ReverseSdeSettings {
  double strength = 1;         ///< The share of the schedule to walk back.
  std::optional<int> steps{};  ///< By default, one for each timestep.
  bool ode = false;            ///< Follows the probability flow, which adds no noise.
};

namespace detail {

/// Anderson's reversal: the forward drift, less diffusion^2 times the score. The ODE takes half of that term.
template <ScoreNetwork N, class T = typename N::Scalar>
struct ReverseProcess {
  const N& network;
  const VpSde& forward;
  bool ode;
  Run& run;
  Prediction<T> prediction{};

  void drift(const Batch<T>& x, double time, Batch<T>& out) {
    const int size = Schedule(network.schedule()).size();
    run.predict(network, x, std::min(static_cast<int>(std::lround(time * size)), size - 1), prediction);
    const auto of_x = static_cast<T>(forward.drift(time));
    // score = -epsilon / deviation
    const auto of_epsilon = static_cast<T>((ode ? 0.5 : 1) * forward.beta(time) / forward.deviation(time));
    for (std::size_t i = 0; i < x.size(); ++i)
      out.data()[i] = of_x * x.data()[i] + of_epsilon * prediction.noise.data()[i];
  }

  [[nodiscard]] double diffusion(double time) const { return ode ? 0 : forward.diffusion(time); }
};

}  // namespace detail

template <ScoreNetwork N>
class ReverseSde : public detail::Sampler<ReverseSde<N>, N> {
  using Base = detail::Sampler<ReverseSde<N>, N>;
  friend Base;

 public:
  explicit ReverseSde(const N& network, const ReverseSdeSettings& settings = {})
      : Base(network, purifying_timesteps(network.schedule(), settings.strength, settings.steps)),
        forward_(network.schedule()),
        ode_(settings.ode) {
    const double size = Schedule(network.schedule()).size();
    for (const int t : this->timesteps()) times_.push_back((t + 1) / size);
    times_.push_back(0.01 / size);  // DiffPure stops just short of 0
  }

 private:
  void walk(Batch<typename N::Scalar>& x, detail::Run& run) const {
    detail::ReverseProcess<N> process{this->network(), forward_, ode_, run};
    detail::euler_maruyama(process, x, times_, run);
  }

  VpSde forward_;
  bool ode_;
  std::vector<double> times_;
};

}  // namespace iwmf
