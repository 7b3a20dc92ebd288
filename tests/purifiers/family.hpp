#pragma once

#include <iwmf/diffusion/adapters.hpp>
#include <iwmf/purifiers/any_purifier.hpp>
#include <iwmf/purifiers/composing.hpp>
#include <iwmf/purifiers/diffpure.hpp>
#include <iwmf/purifiers/iwmf_diff.hpp>
#include <iwmf/purifiers/one_shot.hpp>
#include <iwmf/purifiers/walk_purifier.hpp>
#include <support/catch.hpp>
#include <support/gaussian.hpp>
#include <support/values.hpp>

using Network = iwmf::AnyNetwork<float>;

inline Network gaussian_network(const iwmf::NetworkInfo& info = {}, double variance = 0.25) {
  return support::GaussianNetwork<float>{.mean = 0, .variance = variance, .about = info};
}

/// Every purifier that uses a network, in few steps.
inline std::vector<iwmf::AnyPurifier<float>> diffusion_purifiers(const Network& network) {
  return {iwmf::IwmfDiff(network),
          iwmf::IwmfDiff(network, iwmf::IwmfDiffSettings::paper()),
          iwmf::IwmfDiff(network, {.steps = 50, .draws = 2}),
          iwmf::DdrmPurifier(network),
          iwmf::DiffPure(network, {.steps = 3, .rounds = 2}),
          iwmf::DiffPure(network, {.steps = 3, .variant = iwmf::DiffPureVariant::ddpm}),
          iwmf::DdpmPurifier(network, {.steps = 3}),
          iwmf::DdimPurifier(network, {.steps = 3}),
          iwmf::OneShot(network),
          iwmf::MeanOfDraws(iwmf::Chain(iwmf::Iwmf(), iwmf::OneShot(network)), 2)};
}
