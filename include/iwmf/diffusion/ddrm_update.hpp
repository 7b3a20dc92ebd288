#pragma once
// One step of DDRM, coordinate by coordinate. The state is u = x_t / sqrt(alpha_bar).

#include <cmath>
#include <span>
#include <utility>
#include <vector>

namespace iwmf::detail {

/// The new state, as a mix of four things in spectral coordinates.
struct DdrmMix {
  double clean = 0, epsilon = 0, measurement = 0, noise = 0;
};

struct DdrmUpdate {
  double sigma_y, sigma_p, eta, eta_b;
  bool start;

  /// For a coordinate whose singular value is s.
  [[nodiscard]] DdrmMix mix(double s) const {
    const double kept = std::sqrt(1 - eta * eta) * sigma_p;
    if (s <= 0) return start ? DdrmMix{.noise = sigma_p} : DdrmMix{.clean = 1, .epsilon = kept, .noise = eta * sigma_p};
    const double r = sigma_y / s;  // the measurement's noise in this coordinate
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

template <class T>
class DdrmWorkspace {
 public:
  explicit DdrmWorkspace(std::size_t size) : clean_(size), epsilon_(size), noise_(size) {}

  /// Turns one image's clean estimate, in `x`, into its next state. Only `measurement` comes in spectral coordinates.
  template <class D>
  void step(const D& h, const DdrmUpdate& update, std::span<T> x, std::span<const T> epsilon,
            std::span<const T> measurement, std::span<const T> z) {
    h.to_spectral(std::span<const T>(x), std::span(clean_));
    h.to_spectral(z, std::span(noise_));
    bool has_epsilon = false;  // only the null space needs it
    DdrmMix mix;
    double mixed_for = -1;  // neighbours mostly share their singular value
    for (std::size_t i = 0; i < x.size(); ++i) {
      if (const double s = h.singular_value(i); s != mixed_for) {
        mix = update.mix(s);
        mixed_for = s;
        if (s <= 0 && !std::exchange(has_epsilon, true)) h.to_spectral(epsilon, std::span(epsilon_));
      }
      clean_[i] = static_cast<T>(mix.clean) * clean_[i] + static_cast<T>(mix.epsilon) * epsilon_[i] +
                  static_cast<T>(mix.measurement) * measurement[i] + static_cast<T>(mix.noise) * noise_[i];
    }
    h.from_spectral(std::span<const T>(clean_), x);
  }

 private:
  std::vector<T> clean_, epsilon_, noise_;
};

}  // namespace iwmf::detail
