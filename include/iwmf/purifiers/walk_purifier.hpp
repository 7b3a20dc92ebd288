#pragma once
// What the purifiers that noise an image and walk back have in common.

#include <iwmf/core/purifier.hpp>
#include <iwmf/diffusion/range.hpp>
#include <iwmf/diffusion/timesteps.hpp>
#include <iwmf/purifiers/fitting.hpp>
#include <iwmf/purifiers/shared_fields.hpp>

namespace iwmf::detail {

/// Presets are chosen on the usual schedule. This gives another schedule the same noise, in no more steps than it has.
template <class Settings>
Settings adapted_to(const Schedule& schedule, Settings settings) {
  const Schedule usual;
  const double noise = usual.sigma(purifying_timesteps(usual, settings.strength, 1).front());
  const int length =
      schedule.first_timestep_with(std::min(noise * (1 - 1e-4), schedule.sigma(schedule.size() - 1))) + 1;
  settings.strength = static_cast<double>(length) / schedule.size();
  if (settings.steps) settings.steps = std::min(*settings.steps, length);
  return settings;
}

/// Makes the steps definite. A low strength may leave fewer timesteps than a preset has steps.
template <class Settings>
void fit_steps(Settings& settings, const Schedule& schedule) {
  const auto most = static_cast<int>(purifying_timesteps(schedule, settings.strength).size());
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

template <class Settings>
Timesteps walk_timesteps(const Schedule& schedule, const Settings& settings) {
  return settings.timesteps.empty() ? purifying_timesteps(schedule, settings.strength, settings.steps)
                                    : settings.timesteps;
}

/// Purifies with any sampler that has noise_and_walk(), in one or more rounds.
template <class Sampler, class T>
Batch<T> walk_images(const Sampler& sampler, int rounds, const Batch<T>& images, const RunOptions& options) {
  const auto restore = [&](Batch<T> piece, Run& run) {
    Batch<T> x = to_network_range(std::move(piece));
    for (std::uint64_t round = 0; round < static_cast<std::uint64_t>(rounds); ++round) {
      if (round > 0) run.streams = {substream(options.stream, Branch::round, round)};
      noise_and_walk(sampler, x, run);
    }
    return to_image_range(std::move(x));
  };
  return Fitting(network_info(sampler.network()), image_size(images))
      .apply(images, options, static_cast<std::size_t>(rounds) * sampler.timesteps().size(), restore);
}

template <class Sampler>
std::size_t walk_calls(const Sampler& sampler, int rounds, Size size) {
  return Fitting(network_info(sampler.network()), size).tiles() * static_cast<std::size_t>(rounds) *
         sampler.timesteps().size();
}

}  // namespace iwmf::detail
