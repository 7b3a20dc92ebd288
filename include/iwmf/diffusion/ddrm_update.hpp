#pragma once
// One step of DDRM, coordinate by coordinate. The state is u = x_t / sqrt(alpha_bar).

#include <cmath>
#include <iwmf/core/image.hpp>
#include <iwmf/core/team.hpp>
#include <span>
#include <vector>

namespace iwmf::detail {

/// The new state, as a mix of four things in spectral coordinates.
struct DdrmMix {
  double clean = 0, epsilon = 0, measurement = 0, noise = 0;
};

struct DdrmUpdate {
  double sigma_y, sigma_p, eta, eta_b;
  bool start;
  double kept = std::sqrt(1 - eta * eta) * sigma_p;

  /// The measurement's noise in a coordinate whose singular value is s; negative where nothing is measured.
  [[nodiscard]] double noise_at(double s) const { return s > 0 ? sigma_y / s : -1; }

  /// For a coordinate whose noise_at() is r.
  [[nodiscard]] DdrmMix mix(double r) const {
    if (r < 0) return start ? DdrmMix{.noise = sigma_p} : DdrmMix{.clean = 1, .epsilon = kept, .noise = eta * sigma_p};
    if (start) {
      return r < sigma_p ? DdrmMix{.measurement = 1, .noise = std::sqrt((sigma_p - r) * (sigma_p + r))}
                         : DdrmMix{.noise = sigma_p};
    }
    if (sigma_p < r) return {.clean = 1 - kept / r, .measurement = kept / r, .noise = eta * sigma_p};
    return {
        .clean = 1 - eta_b, .measurement = eta_b, .noise = std::sqrt((sigma_p - eta_b * r) * (sigma_p + eta_b * r))};
  }

  [[nodiscard]] bool forgets_the_state(double smallest_s) const {
    return eta_b == 1 && smallest_s > 0 && sigma_p >= sigma_y / smallest_s;
  }
};

/// One image's vectors in spectral coordinates.
template <class T>
struct DdrmVectors {
  std::span<T> state;
  std::span<const T> epsilon, measurement, z;
};

/// Moves the state on. `epsilon` is the noise that the network found in it, at a level of `sigma`.
template <class T>
void ddrm_step(const DdrmUpdate& update, T sigma, std::span<const double> noise_levels, const DdrmVectors<T>& vectors,
               std::size_t threads) {
  constexpr std::size_t task_size = 8192;
  Team(threads).for_each(ceil_div(noise_levels.size(), task_size), [&](std::size_t task, std::size_t) {
    const auto [u, epsilon, y, z] = vectors;
    const std::size_t end = std::min(u.size(), (task + 1) * task_size);
    for (std::size_t i = task * task_size; i < end;) {
      const double r = noise_levels[i];
      const DdrmMix mix = update.mix(r);
      do {  // neighbours mostly share their singular value
        u[i] = static_cast<T>(mix.clean) * (u[i] - sigma * epsilon[i]) + static_cast<T>(mix.epsilon) * epsilon[i] +
               static_cast<T>(mix.measurement) * y[i] + static_cast<T>(mix.noise) * z[i];
      } while (++i < end && noise_levels[i] == r);
    }
  });
}

}  // namespace iwmf::detail
