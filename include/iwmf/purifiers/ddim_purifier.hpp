#pragma once

#include <iwmf/diffusion/ddim.hpp>
#include <iwmf/purifiers/walk_purifier.hpp>

namespace iwmf {

/// Without a `strength`, that and any missing `steps` are those of `balanced()` for the network's schedule.
struct DdimPurifierSettings {
  std::optional<double> strength{};  ///< The share of the schedule to noise the image to.
  std::optional<int> steps{};        ///< With a strength, by default one for each timestep.
  double eta = 0;
  std::optional<bool> clip{};  ///< By default, as the network says.
  int rounds = 1;
  Timesteps timesteps{};      ///< A descending list, in place of `strength` and `steps`.
  std::optional<int> size{};  ///< The shorter side at which your model looks. If set, that is the only scale.
  bool multiscale = true;     ///< Else, whether to cover every scale down to 224, or only the image's own.

  /// One step: each further one puts back some of the perturbation that the first removed.
  static DdimPurifierSettings balanced(const Schedule& schedule = {}) {
    return detail::preset_for<DdimPurifierSettings>(schedule, 0.045, 1);
  }
  static DdimPurifierSettings strong(const Schedule& schedule = {}) {
    return detail::preset_for<DdimPurifierSettings>(schedule, 0.12, 1);
  }

  /// DDIM's authors published no defence: this is DiffPure's CIFAR-10 strength, at their stride of 20 timesteps.
  static DdimPurifierSettings paper() { return {.strength = 0.1, .steps = 5, .eta = 0, .multiscale = false}; }

  template <class Visit>
  void for_each_field(const Visit& visit) {
    detail::visit_walk_fields(*this, visit);
    visit(detail::fields::eta(100), eta);
    detail::visit_scale_fields(*this, visit);
  }

  /// Fills in what is left to the network.
  void fit_to(const Schedule& schedule, const NetworkInfo& network) {
    detail::fit_steps(*this, schedule);
    clip = clip.value_or(network.clip);
  }
};

/// Noises an image, and walks back with DDIM.
template <ScoreNetwork N>
class DdimPurifier : public detail::WalkPurifier<DdimPurifierSettings, typename N::Scalar> {
 public:
  explicit DdimPurifier(const N& network, const DdimPurifierSettings& settings = {})
      : DdimPurifier::WalkPurifier(settings, network.schedule(), network_info(network)) {
    this->walk_with(Ddim<N>(network, {.timesteps = this->timesteps(network.schedule(), settings.timesteps),
                                      .eta = settings.eta,
                                      .clip = settings.clip}));
  }
};

}  // namespace iwmf
