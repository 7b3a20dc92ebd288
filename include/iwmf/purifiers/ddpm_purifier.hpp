#pragma once

#include <iwmf/diffusion/ddpm.hpp>
#include <iwmf/purifiers/walk_purifier.hpp>

namespace iwmf {

/// `{}` walks a tenth of the schedule in 100 network calls. Without settings, `DdpmPurifier(network)` takes
/// `balanced()` instead, which makes 6.
struct DdpmPurifierSettings {
  double strength = 0.1;               ///< The share of the schedule to noise the image to.
  std::optional<int> steps{};          ///< By default, one for each timestep.
  std::optional<Variance> variance{};  ///< By default, the network's.
  std::optional<bool> clip{};          ///< By default, as the network says.
  int rounds = 1;
  Timesteps timesteps{};  ///< A descending list, in place of `strength` and `steps`.

  static DdpmPurifierSettings balanced(const Schedule& schedule = {}) {
    return detail::adapted_to(schedule, DdpmPurifierSettings{.strength = 0.06, .steps = 6});
  }
  static DdpmPurifierSettings fast(const Schedule& schedule = {}) {
    return detail::adapted_to(schedule, DdpmPurifierSettings{.strength = 0.045, .steps = 1});
  }
  static DdpmPurifierSettings strong(const Schedule& schedule = {}) {
    return detail::adapted_to(schedule, DdpmPurifierSettings{.strength = 0.08, .steps = 8});
  }

  /// DDPM's authors published no defence: this is DiffPure's CIFAR-10 strength, one timestep at a time.
  static DdpmPurifierSettings paper() { return {.strength = 0.1, .steps = {}}; }

  template <class Visit>
  void for_each_field(const Visit& visit) {
    detail::visit_walk_fields(*this, visit);
    visit(Field{"variance", "The variance of a DDPM step"}, variance);
  }

  /// Fills in what is left to the network.
  void fit_to(const Schedule& schedule, const NetworkInfo& network) {
    detail::fit_steps(*this, schedule);
    clip = clip.value_or(network.clip);
    variance = variance.value_or(network.variance);
    if (variance == Variance::learned_range && network.variance != variance) {
      detail::fail(ErrorKind::bad_setting, "the variance learned_range needs a network that predicts its variance");
    }
  }
};

/// Noises an image, and walks back with DDPM.
template <ScoreNetwork N>
class DdpmPurifier : public detail::PurifierBase<DdpmPurifier<N>, typename N::Scalar> {
  using T = typename N::Scalar;

 public:
  explicit DdpmPurifier(const N& network) : DdpmPurifier(network, DdpmPurifierSettings::balanced(network.schedule())) {}
  DdpmPurifier(const N& network, const DdpmPurifierSettings& settings)
      : settings_(checked(settings)),
        sampler_(network, {.timesteps = detail::walk_timesteps(network.schedule(), settings),
                           .variance = settings.variance,
                           .clip = settings.clip}) {}

  [[nodiscard]] const DdpmPurifierSettings& settings() const { return settings_; }
  [[nodiscard]] std::size_t network_calls(Size size) const {
    return detail::walk_calls(sampler_, settings_.rounds, size);
  }

 private:
  friend detail::PurifierBase<DdpmPurifier, T>;

  [[nodiscard]] Batch<T> purify(const Batch<T>& images, const RunOptions& options) const {
    return detail::walk_images(sampler_, settings_.rounds, images, options);
  }

  DdpmPurifierSettings settings_;
  Ddpm<N> sampler_;
};

}  // namespace iwmf
