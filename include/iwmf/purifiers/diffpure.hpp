#pragma once
// Nie et al., Diffusion Models for Adversarial Purification, 2022.

#include <iwmf/diffusion/ddim.hpp>
#include <iwmf/diffusion/reverse_sde.hpp>
#include <iwmf/purifiers/walk_purifier.hpp>

namespace iwmf {

enum class DiffPureVariant { sde, ode, ddpm };

constexpr std::array<std::string_view, 3> choice_names(DiffPureVariant /*unused*/) { return {"sde", "ode", "ddpm"}; }

/// Without a `strength`, that and any missing `steps` are those of `balanced()` for the network's schedule.
struct DiffPureSettings {
  std::optional<double> strength{};  ///< The share of the schedule to noise the image to.
  std::optional<int> steps{};        ///< With a strength, by default one for each timestep, as published.
  DiffPureVariant variant = DiffPureVariant::sde;
  int rounds = 1;
  std::optional<int> size{};  ///< The shorter side at which your model looks. If set, that is the only scale.
  bool multiscale = true;     ///< Else, whether to cover every scale down to 224, or only the image's own.

  static DiffPureSettings balanced(const Schedule& schedule = {}) {
    return detail::preset_for<DiffPureSettings>(schedule, 0.05, 8);
  }
  static DiffPureSettings fast(const Schedule& schedule = {}) {
    return detail::preset_for<DiffPureSettings>(schedule, 0.045, 1, {.variant = DiffPureVariant::ddpm});
  }
  static DiffPureSettings strong(const Schedule& schedule = {}) {
    return detail::preset_for<DiffPureSettings>(schedule, 0.06, 12);
  }

  /// The published setting for a network of this kind: ImageNet's or CelebA-HQ's at 256 pixels, else CIFAR-10's.
  static DiffPureSettings paper(const NetworkInfo& network = {}) {
    if (network.size != Size{256, 256}) return {.strength = 0.1, .multiscale = false};
    if (network.variance == Variance::learned_range) return {.strength = 0.15, .multiscale = false};
    return {.strength = 0.5, .variant = DiffPureVariant::ddpm, .multiscale = false};
  }

  template <class Visit>
  void for_each_field(const Visit& visit) {
    visit(detail::fields::strength, strength);
    visit(detail::fields::steps, steps);
    visit(detail::fields::rounds, rounds);
    visit(Field{"variant", "DiffPure's solver"}, variant);
    detail::visit_scale_fields(*this, visit);
  }

  /// Fills in what is left to the network.
  void fit_to(const Schedule& schedule, const NetworkInfo& /*network*/) { detail::fit_steps(*this, schedule); }
};

template <ScoreNetwork N>
class DiffPure : public detail::WalkPurifier<DiffPureSettings, typename N::Scalar> {
 public:
  explicit DiffPure(const N& network, const DiffPureSettings& settings = {})
      : DiffPure::WalkPurifier(settings, network.schedule(), network_info(network)) {
    if (settings.variant == DiffPureVariant::ddpm) {
      this->walk_with(Ddpm<N>(
          network,
          {.timesteps = this->timesteps(network.schedule()), .variance = Variance::fixed_small, .clip = false}));
    } else {
      const DiffPureSettings& full = this->settings();
      this->walk_with(
          ReverseSde<N>(network, {full.strength.value_or(0), full.steps, full.variant == DiffPureVariant::ode}));
    }
  }
};

}  // namespace iwmf
