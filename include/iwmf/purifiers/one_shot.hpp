#pragma once
// One-shot denoising: Carlini et al., (Certified!!) Adversarial Robustness for Free!, 2023.

#include <iwmf/core/purifier.hpp>
#include <iwmf/diffusion/range.hpp>
#include <iwmf/diffusion/sampler.hpp>
#include <iwmf/purifiers/fitting.hpp>
#include <iwmf/purifiers/shared_fields.hpp>

namespace iwmf {

struct OneShotSettings {
  double sigma = 0.08;  ///< The noise that is added, in [0, 1] units. At 0 the image stays as it is.

  static OneShotSettings balanced() { return {}; }
  static OneShotSettings strong() { return {.sigma = 0.2}; }
  static OneShotSettings paper() { return {.sigma = 0.25}; }  ///< The lowest of the three published levels.

  template <class Visit>
  void for_each_field(const Visit& visit) {
    visit(detail::fields::sigma(1e30), sigma);  // the network's schedule sets the limit
  }
};

/// Adds noise, and returns the network's clean estimate from a single call.
template <ScoreNetwork N>
class OneShot : public detail::PurifierBase<OneShot<N>, typename N::Scalar> {
  using T = typename N::Scalar;

 public:
  explicit OneShot(const N& network, const OneShotSettings& settings = {}) : network_(network), settings_(settings) {
    detail::check_range("sigma", settings.sigma, 0, highest_noise() / detail::to_network_noise(1));
  }

  [[nodiscard]] const OneShotSettings& settings() const { return settings_; }
  [[nodiscard]] std::size_t network_calls(Size size) const {
    return settings_.sigma == 0 ? 0 : detail::Fitting(network_info(network_), size).tiles();
  }

 private:
  friend detail::PurifierBase<OneShot, T>;

  [[nodiscard]] double highest_noise() const {
    const Schedule schedule = network_.schedule();
    return schedule.sigma(schedule.size() - 1);
  }

  [[nodiscard]] Batch<T> purify(Batch<T> images, const RunOptions& options) const {
    if (settings_.sigma == 0) return images;
    // A certificate needs exactly this noise on the input itself, unclamped, before any fitting.
    detail::Run(options, images.shape(0), 0).add_noise(images, 0, settings_.sigma);

    // Spread over more values, or averaged into fewer, it looks like white noise of another level.
    const detail::Fitting fitting(network_info(network_), detail::image_size(images));
    const Shape shape = detail::image_shape(images);
    const double spread = static_cast<double>(detail::element_count(fitting.fitted(shape))) /
                          static_cast<double>(detail::element_count(shape));
    const double noise = std::min(detail::to_network_noise(settings_.sigma) * std::sqrt(spread), highest_noise());
    const Schedule schedule = network_.schedule();
    const int t = schedule.first_timestep_with(noise);

    return fitting.apply(images, options, 1, [&](Batch<T> piece, detail::Run& run) {
      return to_image_range(detail::denoised(network_, to_network_range(std::move(piece)), t, run));
    });
  }

  N network_;
  OneShotSettings settings_;
};

}  // namespace iwmf
