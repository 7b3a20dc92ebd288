#pragma once

#include <iwmf/diffusion/ddpm.hpp>
#include <iwmf/purifiers/walk_purifier.hpp>

namespace iwmf {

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
  static DdpmPurifierSettings strong(const Schedule& schedule = {}) {
    return detail::adapted_to(schedule, DdpmPurifierSettings{.strength = 0.08, .steps = 8});
  }

  /// DDPM's authors published no defence: this is DiffPure's CIFAR-10 strength, one timestep at a time.
  static DdpmPurifierSettings paper() { return {.strength = 0.1, .steps = {}}; }
};

/// Noises an image, and walks back with DDPM.
template <ScoreNetwork N>
class DdpmPurifier : public detail::PurifierBase<DdpmPurifier<N>, typename N::Scalar> {
  using T = typename N::Scalar;

 public:
  explicit DdpmPurifier(const N& network) : DdpmPurifier(network, DdpmPurifierSettings::balanced(network.schedule())) {}
  DdpmPurifier(const N& network, const DdpmPurifierSettings& settings)
      : settings_(settings),
        sampler_(network, {.timesteps = detail::walk_timesteps(network.schedule(), settings),
                           .variance = settings.variance,
                           .clip = settings.clip}) {
    detail::check_rounds(settings.rounds);
  }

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
