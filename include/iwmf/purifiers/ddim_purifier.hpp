#pragma once

#include <iwmf/diffusion/ddim.hpp>
#include <iwmf/purifiers/walk_purifier.hpp>

namespace iwmf {

/// `{}` walks a tenth of the schedule in 100 network calls. Without settings, `DdimPurifier(network)` takes
/// `balanced()` instead, which makes 1: each further step puts back some of the attack that the first removed.
struct DdimPurifierSettings {
  double strength = 0.1;       ///< The share of the schedule to noise the image to.
  std::optional<int> steps{};  ///< By default, one for each timestep.
  double eta = 0;
  std::optional<bool> clip{};  ///< By default, as the network says.
  int rounds = 1;
  Timesteps timesteps{};  ///< A descending list, in place of `strength` and `steps`.

  static DdimPurifierSettings balanced(const Schedule& schedule = {}) {
    return detail::adapted_to(schedule, DdimPurifierSettings{.strength = 0.045, .steps = 1});
  }
  static DdimPurifierSettings strong(const Schedule& schedule = {}) {
    return detail::adapted_to(schedule, DdimPurifierSettings{.strength = 0.12, .steps = 1});
  }

  /// DDIM's authors published no defence: this is DiffPure's CIFAR-10 strength, at their stride of 20 timesteps.
  static DdimPurifierSettings paper() { return {.strength = 0.1, .steps = 5, .eta = 0}; }

  template <class Visit>
  void for_each_field(const Visit& visit) {
    detail::visit_walk_fields(*this, visit);
    visit(detail::fields::eta(100), eta);
  }

  /// Fills in what is left to the network.
  void fit_to(const Schedule& schedule, const NetworkInfo& network) {
    detail::fit_steps(*this, schedule);
    clip = clip.value_or(network.clip);
  }
};

/// Noises an image, and walks back with DDIM.
template <ScoreNetwork N>
class DdimPurifier : public detail::PurifierBase<DdimPurifier<N>, typename N::Scalar> {
  using T = typename N::Scalar;

 public:
  explicit DdimPurifier(const N& network) : DdimPurifier(network, DdimPurifierSettings::balanced(network.schedule())) {}
  DdimPurifier(const N& network, const DdimPurifierSettings& settings)
      : settings_(checked(settings)),
        sampler_(network, {.timesteps = detail::walk_timesteps(network.schedule(), settings),
                           .eta = settings.eta,
                           .clip = settings.clip}) {}

  [[nodiscard]] const DdimPurifierSettings& settings() const { return settings_; }
  [[nodiscard]] std::size_t network_calls(Size size) const {
    return detail::walk_calls(sampler_, settings_.rounds, size);
  }

 private:
  friend detail::PurifierBase<DdimPurifier, T>;

  [[nodiscard]] Batch<T> purify(const Batch<T>& images, const RunOptions& options) const {
    return detail::walk_images(sampler_, settings_.rounds, images, options);
  }

  DdimPurifierSettings settings_;
  Ddim<N> sampler_;
};

}  // namespace iwmf
