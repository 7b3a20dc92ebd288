#pragma once
// What the purifiers that noise an image and walk back have in common.

#include <iwmf/core/multiscale.hpp>
#include <iwmf/diffusion/range.hpp>
#include <iwmf/diffusion/timesteps.hpp>
#include <iwmf/purifiers/shared_fields.hpp>
#include <iwmf/purifiers/tiling.hpp>

namespace iwmf::detail {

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

  [[nodiscard]] Batch<T> purify_at_scale(const Batch<T>& images, const RunOptions& options) const {
    return Tiling(info_, image_size(images)).apply(images, options, calls_per_tile_, [&](Batch<T> tile, Run& run) {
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

}  // namespace iwmf::detail
