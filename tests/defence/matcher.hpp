#pragma once
// A small face matcher that needs no training, and PGD on it.

#include <algorithm>
#include <numeric>
#include <support/values.hpp>
#include <vector>

namespace defence {

/// A texture descriptor: the log energy of random zero-mean filters, pooled in a grid of cells, centred and normalised.
/// Like a trained matcher, it responds strongly to faint texture in smooth areas.
class Matcher {
 public:
  explicit Matcher(unsigned seed) : weights_(support::random_batch(filters, {side, side, 3}, seed, -0.2, 0.2)) {
    for (std::size_t f = 0; f < filters; ++f) {
      for (std::size_t c = 0; c < 3; ++c) {
        float sum = 0;
        for (std::size_t i = 0; i < side * side; ++i) sum += weights_(f, i / side, i % side, c);
        for (std::size_t i = 0; i < side * side; ++i) weights_(f, i / side, i % side, c) -= sum / (side * side);
      }
    }
  }

  /// The cosine of the two embeddings.
  [[nodiscard]] double score(const iwmf::Image<float>& a, const iwmf::Image<float>& b) const {
    return dot(embed(a), embed(b));
  }

  /// 20 steps of L-infinity PGD that raise the score against `target`.
  [[nodiscard]] iwmf::Image<float> impersonate(const iwmf::Image<float>& source, const iwmf::Image<float>& target,
                                               float epsilon) const {
    const Embedding wanted = embed(target);
    iwmf::Image<float> image = source;
    for (int step = 0; step < 20; ++step) {
      const std::vector<double> slope = gradient(image, wanted);
      for (std::size_t i = 0; i < image.size(); ++i) {
        const float moved = image.data()[i] + (slope[i] > 0 ? epsilon : -epsilon) / 4;
        image.data()[i] =
            std::clamp(std::clamp(moved, source.data()[i] - epsilon, source.data()[i] + epsilon), 0.F, 1.F);
      }
    }
    return image;
  }

 private:
  using Embedding = std::vector<double>;
  static constexpr std::size_t filters = 8, side = 8, stride = 4, pool = 3, grid = 9, cells = grid * grid;
  static constexpr std::size_t row = 3 * side, image_row = std::size_t{3} * 112;
  static constexpr double floor = 1e-3;  // of the energy

  static double dot(const Embedding& a, const Embedding& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  }

  /// Calls visit(feature, response, the window's first value, the filter's weights) for each filter and window.
  template <class Visit>
  void for_each_response(const iwmf::Image<float>& image, const Visit& visit) const {
    for (std::size_t f = 0; f < filters; ++f) {
      const float* filter = &weights_(f, 0, 0, 0);
      for (std::size_t y = 0; y < grid * pool; ++y) {
        for (std::size_t x = 0; x < grid * pool; ++x) {
          const std::size_t first = stride * (y * image_row + x * 3);
          double response = 0;
          for (std::size_t i = 0; i < side * row; ++i) {
            response += filter[i] * image.data()[first + i / row * image_row + i % row];
          }
          visit(f * cells + y / pool * grid + x / pool, response, first, filter);
        }
      }
    }
  }

  [[nodiscard]] Embedding embed(const iwmf::Image<float>& image) const {
    Embedding values(filters * cells);
    std::vector<double> means(filters);
    for_each_response(image, [&](std::size_t feature, double response, std::size_t, const float*) {
      const double energy = std::log(response * response + floor);
      values[feature] += energy;
      means[feature / cells] += energy / cells;
    });
    for (std::size_t i = 0; i < values.size(); ++i) values[i] -= means[i / cells];
    const double norm = std::sqrt(dot(values, values));
    for (double& value : values) value /= norm;
    return values;
  }

  /// Of the cosine to `wanted`, up to a positive factor. Both embeddings are centred, so the centring drops out.
  [[nodiscard]] std::vector<double> gradient(const iwmf::Image<float>& image, const Embedding& wanted) const {
    const Embedding found = embed(image);
    const double cosine = dot(found, wanted);
    std::vector<double> slope(image.size());
    for_each_response(image, [&](std::size_t feature, double response, std::size_t first, const float* filter) {
      const double scale = (wanted[feature] - cosine * found[feature]) * response / (response * response + floor);
      for (std::size_t i = 0; i < side * row; ++i) slope[first + i / row * image_row + i % row] += scale * filter[i];
    });
    return slope;
  }

  iwmf::Batch<float> weights_;
};

}  // namespace defence
