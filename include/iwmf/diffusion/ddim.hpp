#pragma once
// Song, Meng and Ermon, Denoising Diffusion Implicit Models, 2021.

#include <iwmf/diffusion/sampler.hpp>

namespace iwmf {

struct DdimSettings {
  std::optional<int> steps{};  ///< By default 50, or every timestep of a shorter schedule.
  Timesteps timesteps{};       ///< A descending list, in place of `steps`.
  double eta = 0;              ///< 0 is deterministic, and 1 is DDPM with the small variance.
  std::optional<bool> clip{};  ///< Clips the clean estimate to [-1, 1]. By default, as the network says.
};

template <ScoreNetwork N>
class Ddim : public detail::Sampler<Ddim<N>, N> {
  using Base = detail::Sampler<Ddim<N>, N>;
  using T = typename N::Scalar;
  friend Base;

 public:
  explicit Ddim(const N& network, const DdimSettings& settings = {})
      : Base(network,
             detail::choose_timesteps(network.schedule(), settings.timesteps,
                                      settings.steps.value_or(std::min(50, Schedule(network.schedule()).size())))),
        eta_(settings.eta),
        clip_(settings.clip.value_or(network_info(network).clip)) {
    detail::check_range("eta", eta_, 0, largest_eta());
  }

 private:
  /// The deviation of step k's fresh noise at eta = 1.
  [[nodiscard]] double full_deviation(const Schedule& schedule, std::size_t k) const {
    const double at = schedule.alpha_bar(this->timesteps()[k - 1]);
    const double ap = schedule.alpha_bar(detail::timestep_after(this->timesteps(), k));
    return std::sqrt((1 - ap) / (1 - at) * (1 - at / ap));
  }

  /// No step can add more noise than its target holds. The bound is never under 1.
  [[nodiscard]] double largest_eta() const {
    const Schedule schedule = this->network().schedule();
    double largest = 100;
    for (std::size_t k = 1; k < this->timesteps().size(); ++k) {
      largest =
          std::min(largest, std::sqrt(1 - schedule.alpha_bar(this->timesteps()[k])) / full_deviation(schedule, k));
    }
    return std::max(largest, 1.0);
  }

  void walk(Batch<T>& x, detail::Run& run) const {
    const Schedule schedule = this->network().schedule();
    Prediction<T> prediction;
    for (std::size_t k = 1; k <= this->timesteps().size(); ++k) {
      const int t = this->timesteps()[k - 1];
      run.predict(this->network(), x, t, prediction);

      const double ap = schedule.alpha_bar(detail::timestep_after(this->timesteps(), k));
      const double s = eta_ * full_deviation(schedule, k);
      const auto of_clean = static_cast<T>(std::sqrt(ap));
      const auto of_epsilon = static_cast<T>(std::sqrt(std::max(0.0, 1 - ap - s * s)));
      const detail::Level<T> level(schedule, t);
      for (std::size_t i = 0; i < x.size(); ++i) {
        T epsilon = prediction.noise.data()[i];
        T clean = level.clean_estimate(x.data()[i], epsilon);
        if (clip_ && std::abs(clean) > 1) {
          clean = std::clamp<T>(clean, -1, 1);
          epsilon = (x.data()[i] - level.signal * clean) / level.noise;
        }
        x.data()[i] = of_clean * clean + of_epsilon * epsilon;
      }
      run.add_noise(x, k, s);
    }
  }

  double eta_;
  bool clip_;
};

}  // namespace iwmf
