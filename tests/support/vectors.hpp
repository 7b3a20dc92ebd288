#pragma once
// The expected outputs in tests/fixtures/vectors, and the network and noise that they were made with.

#include <iwmf/core/run_options.hpp>
#include <iwmf/diffusion/score_network.hpp>
#include <iwmf/io/npy/array.hpp>
#include <support/values.hpp>

namespace support {

inline constexpr double vector_tolerance = 1e-4;

template <class T = float, std::size_t Rank = 3>
xt::xtensor<T, Rank> read_vector(const std::string& name) {
  const auto stored = iwmf::detail::io::read_npy_values<T>(IWMF_TEST_DATA "/vectors/" + name + ".npy");
  if (stored.shape.size() != Rank) throw std::logic_error(name + " has another rank");
  std::array<std::size_t, Rank> shape{};
  std::copy_n(stored.shape.begin(), Rank, shape.begin());
  auto array = xt::xtensor<T, Rank>::from_shape(shape);
  std::copy(stored.values.begin(), stored.values.end(), array.data());
  return array;
}

/// Replays the stored draws.
inline iwmf::RunOptions recorded_noise() {
  return {.noise = [draws = read_vector<float, 4>("noise")](const iwmf::NoiseAddress& at) {
    return double{draws.data()[at.step * draws.size() / draws.shape(0) + at.position]};
  }};
}

/// Not linear, and each pixel depends on its left neighbour.
template <class T>
struct VectorNetwork {
  using Scalar = T;
  iwmf::Schedule usual;

  [[nodiscard]] const iwmf::Schedule& schedule() const { return usual; }

  void predict(const iwmf::Batch<T>& x, int t, iwmf::Prediction<T>& out, iwmf::Context& /*context*/) const {
    const double a = usual.alpha_bar(t);
    const std::size_t row = x.shape(2) * x.shape(3);
    out.noise = x;
    for (std::size_t i = 0; i < x.size(); ++i) {
      const double left = x.data()[i / row * row + (i + row - x.shape(3)) % row];
      out.noise.data()[i] = static_cast<T>(std::sqrt(1 - a) * double{x.data()[i]} / (1 - 0.75 * a) +
                                           0.1 * std::sqrt(a) * std::sin(3 * left + t / 100.0));
    }
  }
};

}  // namespace support
