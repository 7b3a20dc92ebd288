#pragma once
// Nie et al., Diffusion Models for Adversarial Purification, 2022.

#include <iwmf/diffusion/ddpm.hpp>
#include <iwmf/diffusion/reverse_sde.hpp>
#include <iwmf/purifiers/walk_purifier.hpp>
#include <variant>

namespace iwmf {

enum class DiffPureVariant { sde, ode, ddpm };

constexpr std::array<std::string_view, 3> choice_names(DiffPureVariant /*unused*/) { return {"sde", "ode", "ddpm"}; }

/// `{}` walks a tenth of the schedule in 100 network calls. Without settings, `DiffPure(network)` takes
/// `balanced()` instead, which makes 8.
struct DiffPureSettings {
  double strength = 0.1;       ///< The share of the schedule to noise the image to.
  std::optional<int> steps{};  ///< By default one for each timestep, as published. Fewer trade fidelity for time.
  DiffPureVariant variant = DiffPureVariant::sde;
  int rounds = 1;

  static DiffPureSettings balanced(const Schedule& schedule = {}) {
    return detail::adapted_to(schedule, DiffPureSettings{.strength = 0.05, .steps = 8});
  }
  static DiffPureSettings fast(const Schedule& schedule = {}) {
    return detail::adapted_to(schedule,
                              DiffPureSettings{.strength = 0.045, .steps = 1, .variant = DiffPureVariant::ddpm});
  }
  static DiffPureSettings strong(const Schedule& schedule = {}) {
    return detail::adapted_to(schedule, DiffPureSettings{.strength = 0.06, .steps = 12});
  }

  /// The published setting for a network of this kind: ImageNet's or CelebA-HQ's at 256 pixels, else CIFAR-10's.
  static DiffPureSettings paper(const NetworkInfo& network = {}) {
    if (network.size != Size{256, 256})
      return {.strength = 0.1, .steps = {}, .variant = DiffPureVariant::sde, .rounds = 1};
    if (network.variance == Variance::learned_range) {
      return {.strength = 0.15, .steps = {}, .variant = DiffPureVariant::sde, .rounds = 1};
    }
    return {.strength = 0.5, .steps = {}, .variant = DiffPureVariant::ddpm, .rounds = 1};
  }

  template <class Visit>
  void for_each_field(const Visit& visit) {
    visit(detail::fields::strength, strength);
    visit(detail::fields::steps, steps);
    visit(detail::fields::rounds, rounds);
    visit(Field{"variant", "DiffPure's solver"}, variant);
  }

  /// Fills in what is left to the network.
  void fit_to(const Schedule& schedule, const NetworkInfo& /*network*/) { detail::fit_steps(*this, schedule); }
};

template <ScoreNetwork N>
class DiffPure : public detail::PurifierBase<DiffPure<N>, typename N::Scalar> {
  using T = typename N::Scalar;
  using Sampler = std::variant<ReverseSde<N>, Ddpm<N>>;

 public:
  explicit DiffPure(const N& network) : DiffPure(network, DiffPureSettings::balanced(network.schedule())) {}
  DiffPure(const N& network, const DiffPureSettings& settings)
      : settings_(checked(settings)), sampler_(make_sampler(network, settings)) {}

  [[nodiscard]] const DiffPureSettings& settings() const { return settings_; }

  [[nodiscard]] std::size_t network_calls(Size size) const {
    return std::visit([&](const auto& sampler) { return detail::walk_calls(sampler, settings_.rounds, size); },
                      sampler_);
  }

 private:
  friend detail::PurifierBase<DiffPure, T>;

  static Sampler make_sampler(const N& network, const DiffPureSettings& settings) {
    if (settings.variant != DiffPureVariant::ddpm) {
      return ReverseSde<N>(network, {settings.strength, settings.steps, settings.variant == DiffPureVariant::ode});
    }
    return Ddpm<N>(network, {.timesteps = purifying_timesteps(network.schedule(), settings.strength, settings.steps),
                             .variance = Variance::fixed_small,
                             .clip = false});
  }

  [[nodiscard]] Batch<T> purify(const Batch<T>& images, const RunOptions& options) const {
    return std::visit(
        [&](const auto& sampler) { return detail::walk_images(sampler, settings_.rounds, images, options); }, sampler_);
  }

  DiffPureSettings settings_;
  Sampler sampler_;
};

}  // namespace iwmf
