#pragma once

#include <iwmf/diffusion/ddpm.hpp>
#include <iwmf/purifiers/walk_purifier.hpp>

namespace iwmf {

/// Without a `strength`, that and any missing `steps` are those of `balanced()` for the network's schedule.
struct DdpmPurifierSettings {
  std::optional<double> strength{};    ///< The share of the schedule to noise the image to.
  std::optional<int> steps{};          ///< With a strength, by default one for each timestep.
  std::optional<Variance> variance{};  ///< By default, the network's.
  std::optional<bool> clip{};          ///< By default, as the network says.
  int rounds = 1;
  Timesteps timesteps{};      ///< A descending list, in place of `strength` and `steps`.
  std::optional<int> size{};  ///< The shorter side at which your model looks. If set, that is the only scale.
  bool multiscale = true;     ///< Else, whether to cover every scale down to 224, or only the image's own.

  static DdpmPurifierSettings balanced(const Schedule& schedule = {}) {
    return detail::preset_for<DdpmPurifierSettings>(schedule, 0.06, 6);
  }
  static DdpmPurifierSettings fast(const Schedule& schedule = {}) {
    return detail::preset_for<DdpmPurifierSettings>(schedule, 0.045, 1);
  }
  static DdpmPurifierSettings strong(const Schedule& schedule = {}) {
    return detail::preset_for<DdpmPurifierSettings>(schedule, 0.08, 8);
  }

  /// DDPM's authors published no defence: this is DiffPure's CIFAR-10 strength, one timestep at a time.
  static DdpmPurifierSettings paper() { return {.strength = 0.1, .multiscale = false}; }

  template <class Visit>
  void for_each_field(const Visit& visit) {
    detail::visit_walk_fields(*this, visit);
    visit(Field{"variance", "The variance of a DDPM step"}, variance);
    detail::visit_scale_fields(*this, visit);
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
class DdpmPurifier : public detail::WalkPurifier<DdpmPurifierSettings, typename N::Scalar> {
 public:
  explicit DdpmPurifier(const N& network, const DdpmPurifierSettings& settings = {})
      : DdpmPurifier::WalkPurifier(settings, network.schedule(), network_info(network)) {
    this->walk_with(Ddpm<N>(network, {.timesteps = this->timesteps(network.schedule(), settings.timesteps),
                                      .variance = settings.variance,
                                      .clip = settings.clip}));
  }
};

}  // namespace iwmf
