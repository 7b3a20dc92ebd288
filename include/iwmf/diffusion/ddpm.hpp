#pragma once
// Ho, Jain and Abbeel, Denoising Diffusion Probabilistic Models, 2020.

#include <iwmf/diffusion/sampler.hpp>

namespace iwmf {

struct DdpmSettings {
  std::optional<int> steps{};          ///< By default, every timestep.
  Timesteps timesteps{};               ///< A descending list, in place of `steps`.
  std::optional<Variance> variance{};  ///< By default, the network's.
  std::optional<bool> clip{};          ///< Clips the clean estimate to [-1, 1]. By default, as the network says.
};

template <ScoreNetwork N>
class Ddpm : public detail::Sampler<Ddpm<N>, N> {
  using Base = detail::Sampler<Ddpm<N>, N>;
  using T = typename N::Scalar;
  friend Base;

 public:
  explicit Ddpm(const N& network, const DdpmSettings& settings = {})
      : Base(network, detail::choose_timesteps(network.schedule(), settings.timesteps,
                                               settings.steps.value_or(Schedule(network.schedule()).size()))),
        variance_(settings.variance.value_or(network_info(network).variance)),
        clip_(settings.clip.value_or(network_info(network).clip)) {}

 private:
  void walk(Batch<T>& x, detail::Run& run) const {
    const Schedule schedule = this->network().schedule();
    Prediction<T> prediction;
    for (std::size_t k = 1; k <= this->timesteps().size(); ++k) {
      const int t = this->timesteps()[k - 1];
      const int p = detail::timestep_after(this->timesteps(), k);
      run.predict(this->network(), x, t, prediction);
      if (variance_ == Variance::learned_range && prediction.variance.size() == 0) {
        detail::fail(ErrorKind::bad_setting, "the variance is learned_range, but the network does not predict one");
      }

      const double at = schedule.alpha_bar(t);
      const double ap = schedule.alpha_bar(p);
      const double b = 1 - at / ap;
      const auto of_clean = static_cast<T>(std::sqrt(ap) * b / (1 - at));
      const auto of_state = static_cast<T>(std::sqrt(1 - b) * (1 - ap) / (1 - at));
      const detail::Level<T> level(schedule, t);
      for (std::size_t i = 0; i < x.size(); ++i) {
        const T clean = level.clean_estimate(x.data()[i], prediction.noise.data()[i]);
        x.data()[i] = of_clean * (clip_ ? std::clamp<T>(clean, -1, 1) : clean) + of_state * x.data()[i];
      }
      if (p != Schedule::clean) add_noise(x, prediction, run, k, b * (1 - ap) / (1 - at), b);
    }
  }

  void add_noise(Batch<T>& x, Prediction<T>& prediction, const detail::Run& run, std::size_t step,
                 double small_variance, double large_variance) const {
    if (variance_ != Variance::learned_range) {
      return run.add_noise(x, step, std::sqrt(variance_ == Variance::fixed_small ? small_variance : large_variance));
    }
    // The log of the deviation runs from the small one at -1 to the large one at 1.
    const auto middle = static_cast<T>(std::log(large_variance * small_variance) / 4);
    const auto slope = static_cast<T>(std::log(large_variance / small_variance) / 4);
    Batch<T>& z = prediction.noise;  // no longer needed
    run.draw(z, step);
    for (std::size_t i = 0; i < x.size(); ++i) {
      x.data()[i] += std::exp(middle + slope * prediction.variance.data()[i]) * z.data()[i];
    }
  }

  Variance variance_;
  bool clip_;
};

}  // namespace iwmf
