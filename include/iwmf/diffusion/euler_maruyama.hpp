#pragma once

#include <cmath>
#include <iwmf/diffusion/run.hpp>

namespace iwmf::detail {

/// Solves dx = drift dtime + diffusion dw through a list of times, in either direction. The system has
/// drift(x, time, out) and a scalar diffusion(time). With such additive noise the error is of first order.
template <class System, class T>
void euler_maruyama(System& system, Batch<T>& x, std::span<const double> times, const Run& run) {
  auto drift = Batch<T>::from_shape(x.shape());
  for (std::size_t k = 1; k < times.size(); ++k) {
    const double step = times[k] - times[k - 1];
    system.drift(x, times[k - 1], drift);
    for (std::size_t i = 0; i < x.size(); ++i) x.data()[i] += static_cast<T>(step) * drift.data()[i];
    run.add_noise(x, k, system.diffusion(times[k - 1]) * std::sqrt(std::abs(step)));
  }
}

}  // namespace iwmf::detail
