#pragma once
// The purifiers that noise an image and walk back with a sampler.

#include <iwmf/core/multiscale.hpp>
#include <iwmf/diffusion/ddim.hpp>
#include <iwmf/diffusion/schedule.hpp>
#include <iwmf/diffusion/score_network.hpp>
#include <iwmf/purifiers/shared_fields.hpp>
#include <iwmf/purifiers/tiling.hpp>

namespace iwmf {
namespace detail {

/// Presets are chosen on the usual schedule. This gives another schedule the same noise, in no more steps than it has.
template <class Settings>
Settings preset_for(const Schedule& schedule, double strength, int steps, Settings settings = {}) {
  const Schedule usual;
  const double noise = usual.sigma(purifying_timesteps(usual, strength, 1).front());
  const int length =
      schedule.first_timestep_with(std::min(noise * (1 - 1e-4), schedule.sigma(schedule.size() - 1))) + 1;
  settings.strength = static_cast<double>(length) / schedule.size();
  settings.steps = std::min(steps, length);
  return settings;
}

/// Without a strength, that and any missing steps are the balanced preset's.
template <class Settings>
Settings with_strength(Settings settings, const Schedule& schedule) {
  if (settings.strength) return settings;
  const Settings balanced = Settings::balanced(schedule);
  settings.strength = balanced.strength;
  if (!settings.steps) settings.steps = balanced.steps;
  return settings;
}

/// Makes the steps definite. A low strength may leave fewer timesteps than a preset has steps.
template <class Settings>
void fit_steps(Settings& settings, const Schedule& schedule) {
  settings = with_strength(settings, schedule);
  const auto most = static_cast<int>(purifying_timesteps(schedule, settings.strength.value_or(0)).size());
  settings.steps = std::min(settings.steps.value_or(most), most);
}

/// What DDPM and DDIM have in common.
template <class Settings, class Visit>
void visit_walk_fields(Settings& settings, const Visit& visit) {
  const FieldCondition no_list{settings.timesteps.empty(), fields::timesteps.name};
  visit(fields::strength.only_if(no_list), settings.strength);
  visit(fields::steps.only_if(no_list), settings.steps);
  visit(fields::rounds, settings.rounds);
  visit(fields::clip, settings.clip);
  visit(fields::timesteps, settings.timesteps);
}

/// Purifies in one or more rounds with a sampler, which the derived class's constructor hands to walk_with().
template <class Settings, class T>
class WalkPurifier : public MultiscalePurifier<WalkPurifier<Settings, T>, Settings, T> {
  using Base = MultiscalePurifier<WalkPurifier, Settings, T>;
  friend Base;

 protected:
  WalkPurifier(const Settings& settings, const Schedule& schedule, const NetworkInfo& info)
      : Base(with_strength(settings, schedule), info.size.has_value()), info_(info) {}

  /// Those of the strength and the steps, unless there is a list.
  [[nodiscard]] Timesteps timesteps(const Schedule& schedule, const Timesteps& list = {}) const {
    const Settings& settings = this->settings();
    return list.empty() ? purifying_timesteps(schedule, settings.strength.value_or(0), settings.steps) : list;
  }

  template <class Sampler>
  void walk_with(const Sampler& sampler) {
    calls_per_tile_ = static_cast<std::size_t>(this->settings().rounds) * sampler.timesteps().size();
    walk_ = [sampler](Batch<T>& x, Run& run) { sampler.noise_and_walk(x, run); };
  }

 private:
  [[nodiscard]] std::size_t network_calls_at(Size size) const { return Tiling(info_, size).count() * calls_per_tile_; }

  [[nodiscard]] Batch<T> purify_at_scale(Batch<T> images, const RunOptions& options) const {
    const Tiling tiling(info_, image_size(images));
    return tiling.apply(std::move(images), options, calls_per_tile_, [&](Batch<T> tile, Run& run) {
      Batch<T> x = to_network_range(std::move(tile));
      for (std::uint64_t round = 0; round < static_cast<std::uint64_t>(this->settings().rounds); ++round) {
        if (round > 0) run.streams = {substream(options.stream, Branch::round, round)};
        walk_(x, run);
      }
      return to_image_range(std::move(x));
    });
  }

  NetworkInfo info_;
  std::size_t calls_per_tile_ = 0;
  std::function<void(Batch<T>&, Run&)> walk_;
};

}  // namespace detail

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
