#pragma once
// Every method. A new one is its header, and a line here.

#include <iwmf/methods/entry.hpp>
#include <iwmf/purifiers/diffpure.hpp>
#include <iwmf/purifiers/iwmf_diff.hpp>
#include <iwmf/purifiers/one_shot.hpp>
#include <iwmf/purifiers/walk_purifier.hpp>

namespace iwmf::detail {

template <class T>
AnyPurifier<T> make_avae(const AvaeSettings& settings, const StageInputs<T>& inputs) {
  return needed(inputs.models.avae, "a trained A-VAE")(settings);
}

template <class T>
AnyPurifier<T> make_pin(const PinSettings& settings, const StageInputs<T>& inputs) {
  typename Models<T>::Agent agent = TopAgent{static_cast<std::size_t>(settings.keep)};
  if (settings.agent == PinAgentKind::threshold) agent = ThresholdAgent(settings.threshold);
  if (settings.agent == PinAgentKind::learned) agent = needed(inputs.models.pin_agent, "a learned agent")();
  return Pin(needed(inputs.models.eigenfaces, "eigenfaces")(), agent);
}

/// The first is the default.
template <class T>
std::vector<Entry<T>> registry() {
  return {
      on_network<T, IwmfDiff>("iwmf-diff", "Blurs random windows, adds noise, and restores the image"),
      plain<T, Iwmf>("iwmf", "Blurs random windows; needs no network"),
      on_network<T, DiffPure>("diffpure", "Adds noise, and solves the reverse diffusion equation"),
      on_network<T, DdrmPurifier>("ddrm", "Adds noise, and restores the image"),
      on_network<T, DdimPurifier>("ddim", "Adds noise, and removes it in a few deterministic steps"),
      on_network<T, DdpmPurifier>("ddpm", "Adds noise, and removes it in random steps"),
      on_network<T, OneShot>("one-shot", "Adds noise, and removes it in one network call"),
      entry<T, AvaeSettings>("avae", "Shrinks a face, and redraws it; needs a model folder", ModelNeed::folder,
                             make_avae<T>),
      entry<T, PinSettings>("pin", "Rebuilds a face from eigenfaces; needs a model folder", ModelNeed::folder,
                            make_pin<T>),
  };
}

}  // namespace iwmf::detail
