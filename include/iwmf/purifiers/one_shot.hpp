#pragma once
// One-shot denoising: Carlini et al., (Certified!!) Adversarial Robustness for Free!, 2023.

#include <iwmf/core/multiscale.hpp>
#include <iwmf/diffusion/sampler.hpp>
#include <iwmf/diffusion/score_network.hpp>
#include <iwmf/purifiers/shared_fields.hpp>
#include <iwmf/purifiers/tiling.hpp>

namespace iwmf {

struct OneShotSettings {
  double sigma = 0.08;        ///< The noise that is added, in [0, 1] units. At 0 the image stays as it is.
  std::optional<int> size{};  ///< The shorter side at which your model looks. If set, that is the only scale.
  bool multiscale = true;     ///< Else, whether to cover every scale down to 224, or only the image's own.

  static OneShotSettings balanced() { return {}; }
  static OneShotSettings strong() { return {.sigma = 0.2}; }
  static OneShotSettings paper() { return {.sigma = 0.25, .multiscale = false}; }  ///< The lowest published level.

  template <class Visit>
  void for_each_field(const Visit& visit) {
    visit(detail::fields::sigma(1e30), sigma);  // the network's schedule sets the limit
    detail::visit_scale_fields(*this, visit);
  }
};

/// Adds noise, and returns the network's clean estimate from a single call.
template <ScoreNetwork N>
class OneShot : public detail::MultiscalePurifier<OneShot<N>, OneShotSettings, typename N::Scalar> {
  using T = typename N::Scalar;
  using Base = detail::MultiscalePurifier<OneShot, OneShotSettings, T>;
  friend Base;

 public:
  explicit OneShot(const N& network, const OneShotSettings& settings = {})
      : Base(settings, network_info(network).size.has_value()), network_(network) {
    detail::check_range("sigma", settings.sigma, 0, highest_noise() / detail::to_network_noise(1));
  }

  /// At one scale.
  [[nodiscard]] std::size_t network_calls_at(Size size) const {
    return this->settings().sigma == 0 ? 0 : detail::Tiling(network_info(network_), size).count();
  }

 private:
  [[nodiscard]] double highest_noise() const {
    const Schedule schedule = network_.schedule();
    return schedule.sigma(schedule.size() - 1);
  }

  [[nodiscard]] Batch<T> purify_at_scale(Batch<T> images, const RunOptions& options) const {
    const double sigma = this->settings().sigma;
    if (sigma == 0) return images;
    // A certificate needs exactly this noise on the input itself, unclamped, before any resizing.
    detail::Run(options, images.shape(0), 0).add_noise(images, 0, sigma);

    // Spread over more values, or averaged into fewer, it looks like white noise of another level.
    const detail::Tiling tiling(network_info(network_), detail::image_size(images));
    const Shape shape = detail::image_shape(images);
    const double spread = static_cast<double>(detail::element_count(tiling.fitted(shape))) /
                          static_cast<double>(detail::element_count(shape));
    const double noise = std::min(detail::to_network_noise(sigma) * std::sqrt(spread), highest_noise());
    const int t = Schedule(network_.schedule()).first_timestep_with(noise);

    return tiling.apply(std::move(images), options, 1, [&](Batch<T> tile, detail::Run& run) {
      return to_image_range(detail::denoised(network_, to_network_range(std::move(tile)), t, run));
    });
  }

  N network_;
};

}  // namespace iwmf
