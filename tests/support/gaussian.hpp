#pragma once

#include <iwmf/diffusion/score_network.hpp>

namespace support {

/// The exact score of data whose values are independent and normal.
template <class T = double>
struct GaussianNetwork {
  using Scalar = T;
  double mean = 0.2;
  double variance = 0.25;
  iwmf::Schedule levels{};
  iwmf::NetworkInfo about{};

  [[nodiscard]] const iwmf::Schedule& schedule() const { return levels; }
  [[nodiscard]] const iwmf::NetworkInfo& info() const { return about; }

  void predict(const iwmf::Batch<T>& x, int t, iwmf::Prediction<T>& out, iwmf::Context& /*context*/) const {
    const double a = levels.alpha_bar(t);
    const double centre = std::sqrt(a) * mean;
    const double slope = std::sqrt(1 - a) / (a * variance + 1 - a);
    out.noise = x;
    for (T& value : out.noise.storage()) value = static_cast<T>(slope * (double{value} - centre));
  }
};

}  // namespace support
