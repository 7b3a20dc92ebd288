#pragma once
// Song, Meng and Ermon, Denoising Diffusion Implicit Models, 2021. At eta = 1 their step is that of DDPM:
// Ho, Jain and Abbeel, Denoising Diffusion Probabilistic Models, 2020.

#include <iwmf/diffusion/sampler.hpp>

namespace iwmf {
namespace detail {

template <ScoreNetwork N>
class DdimSampler : public Sampler<DdimSampler<N>, N> {
  using Base = Sampler<DdimSampler, N>;
  using T = typename N::Scalar;
  friend Base;

 protected:
  DdimSampler(const N& network, Timesteps timesteps, double eta, Variance variance, std::optional<bool> clip)
      : Base(network, std::move(timesteps)),
        eta_(eta),
        variance_(variance),
        bound_(clip.value_or(network_info(network).clip) ? 1 : std::numeric_limits<T>::max()) {}

  /// The deviation of a step's fresh noise at eta = 1, from the alpha_bar that it leaves and the one that it reaches.
  static double full_deviation(double at, double ap) { return std::sqrt((1 - ap) / (1 - at) * (1 - at / ap)); }

 private:
  /// x_p = sqrt(ap) clean + sqrt(1 - ap - s^2) epsilon + s z, where epsilon is what x holds beyond the clean estimate.
  void walk(Batch<T>& x, Run& run) const {
    const Schedule schedule = this->network().schedule();
    Prediction<T> prediction;
    for (std::size_t k = 1; k <= this->timesteps().size(); ++k) {
      const int t = this->timesteps()[k - 1], p = timestep_after(this->timesteps(), k);
      run.predict(this->network(), x, t, prediction);
      if (variance_ == Variance::learned_range && prediction.variance.size() == 0) {
        fail(ErrorKind::bad_setting, "the variance is learned_range, but the network does not predict one");
      }

      const double at = schedule.alpha_bar(t), ap = schedule.alpha_bar(p), s = eta_ * full_deviation(at, ap);
      const double kept = std::sqrt(std::max(0.0, 1 - ap - s * s) / (1 - at));
      const auto of_x = static_cast<T>(kept), of_clean = static_cast<T>(std::sqrt(ap) - kept * std::sqrt(at));
      change_each(x, prediction.noise, [=, level = Level<T>(schedule, t), bound = bound_](T value, T epsilon) {
        return of_clean * std::clamp(level.clean_estimate(value, epsilon), -bound, bound) + of_x * value;
      });
      if (p != Schedule::clean) add_noise(x, prediction, run, k, s, std::sqrt(1 - at / ap));
    }
  }

  void add_noise(Batch<T>& x, Prediction<T>& prediction, const Run& run, std::size_t step, double small_deviation,
                 double large_deviation) const {
    if (variance_ == Variance::fixed_small) return run.add_noise(x, step, small_deviation);
    if (variance_ == Variance::fixed_large) return run.add_noise(x, step, large_deviation);
    // The log of the deviation runs from the small one at -1 to the large one at 1.
    const auto middle = static_cast<T>(std::log(large_deviation * small_deviation) / 2);
    const auto slope = static_cast<T>(std::log(large_deviation / small_deviation) / 2);
    Batch<T>& z = prediction.noise;  // no longer needed
    run.draw(z, step);
    for (std::size_t i = 0; i < x.size(); ++i) {
      x.data()[i] += std::exp(middle + slope * prediction.variance.data()[i]) * z.data()[i];
    }
  }

  double eta_;
  Variance variance_;
  T bound_;  ///< Of the clean estimate.
};

}  // namespace detail

struct DdpmSettings {
  std::optional<int> steps{};          ///< By default, every timestep.
  Timesteps timesteps{};               ///< A descending list, in place of `steps`.
  std::optional<Variance> variance{};  ///< By default, the network's.
  std::optional<bool> clip{};          ///< Clips the clean estimate to [-1, 1]. By default, as the network says.
};

template <ScoreNetwork N>
class Ddpm : public detail::DdimSampler<N> {
 public:
  explicit Ddpm(const N& network, const DdpmSettings& settings = {})
      : Ddpm::DdimSampler(network,
                          detail::choose_timesteps(network.schedule(), settings.timesteps,
                                                   settings.steps.value_or(Schedule(network.schedule()).size())),
                          1, settings.variance.value_or(network_info(network).variance), settings.clip) {}
};

struct DdimSettings {
  std::optional<int> steps{};  ///< By default 50, or every timestep of a shorter schedule.
  Timesteps timesteps{};       ///< A descending list, in place of `steps`.
  double eta = 0;              ///< 0 is deterministic, and 1 is DDPM with the small variance.
  std::optional<bool> clip{};  ///< Clips the clean estimate to [-1, 1]. By default, as the network says.
};

template <ScoreNetwork N>
class Ddim : public detail::DdimSampler<N> {
 public:
  explicit Ddim(const N& network, const DdimSettings& settings = {})
      : Ddim::DdimSampler(
            network,
            detail::choose_timesteps(network.schedule(), settings.timesteps,
                                     settings.steps.value_or(std::min(50, Schedule(network.schedule()).size()))),
            settings.eta, Variance::fixed_small, settings.clip) {
    // No step can add more noise than its target holds. The bound is never under 1.
    const Schedule& schedule = network.schedule();
    double largest = 100;
    for (std::size_t k = 1; k < this->timesteps().size(); ++k) {
      const double at = schedule.alpha_bar(this->timesteps()[k - 1]), ap = schedule.alpha_bar(this->timesteps()[k]);
      largest = std::min(largest, std::sqrt(1 - ap) / this->full_deviation(at, ap));
    }
    detail::check_range("eta", settings.eta, 0, std::max(largest, 1.0));
  }
};

}  // namespace iwmf
