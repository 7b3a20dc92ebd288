#pragma once
// Kawar, Elad, Ermon and Song, Denoising Diffusion Restoration Models, 2022.

#include <cmath>
#include <iwmf/core/image.hpp>
#include <iwmf/core/team.hpp>
#include <iwmf/diffusion/degradation.hpp>
#include <iwmf/diffusion/sampler.hpp>
#include <iwmf/diffusion/score_network.hpp>
#include <span>
#include <vector>

namespace iwmf {
namespace detail {

/// The new state, as a mix of four things in spectral coordinates.
struct DdrmMix {
  double clean = 0, epsilon = 0, measurement = 0, noise = 0;
};

/// One step, coordinate by coordinate. The state is u = x_t / sqrt(alpha_bar).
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

}  // namespace detail

struct DdrmSettings {
  double sigma = 0;  ///< The deviation of the measurement's noise, in [0, 1] units.
  int steps = 20;
  double eta = 0.85;
  double eta_b = 1;
  Timesteps timesteps{};        ///< A descending list, in place of `steps`.
  bool skip_dead_steps = true;  ///< Leaves out the calls that cannot affect the result. It changes no bit.
};

template <ScoreNetwork N>
class Ddrm {
  using T = typename N::Scalar;

 public:
  using Scalar = T;

  explicit Ddrm(const N& network, const DdrmSettings& settings = {})
      : network_(network),
        settings_(settings),
        timesteps_(detail::choose_timesteps(network.schedule(), settings.timesteps, settings.steps)) {
    detail::check_range("sigma", settings.sigma, 0, 10);
    detail::check_range("eta", settings.eta, 0, 1);
    detail::check_range("eta_b", settings.eta_b, 0, 1);
  }

  [[nodiscard]] const N& network() const { return network_; }
  [[nodiscard]] const Timesteps& timesteps() const { return timesteps_; }

  /// For each image.
  template <Degradation<T> D>
  [[nodiscard]] std::size_t network_calls(const D& h) const {
    return timesteps_.size() - dead_steps(h);
  }

  /// An image in [0, 1], from the measurement of one: y = H x + noise.
  template <Degradation<T> D, class E>
  [[nodiscard]] Image<T> restore(const D& h, const xt::xexpression<E>& measurement,
                                 const RunOptions& options = {}) const {
    auto y = detail::to_batch<T, 3>(measurement.derived_cast());
    detail::check_operand("measurement", y, h.measurement_shape());
    // H (2x - 1) = 2y - H 1
    auto white = Image<T>::from_shape(Shape(h.image_shape()));
    white.fill(1);
    const Image<T> offset = degrade(h, white);
    for (std::size_t i = 0; i < y.size(); ++i) y.data()[i] = 2 * y.data()[i] - offset.data()[i];
    return detail::only_image(to_image_range(sample(h, y, options)));
  }

  /// The same for a batch in the network's units: x is in [-1, 1], unclamped, and the noise is twice sigma.
  template <Degradation<T> D, class E>
  [[nodiscard]] Batch<T> sample(const D& h, const xt::xexpression<E>& measurements,
                                const RunOptions& options = {}) const {
    const auto y = detail::to_batch<T, 4>(measurements.derived_cast());
    detail::check_operand("measurement", y, h.measurement_shape());
    detail::Run run(options, y.shape(0), y.shape(0) * network_calls(h));
    return y.size() == 0 ? detail::empty_batch<T>(0, h.image_shape()) : walk(h, y, run);
  }

  /// The same for H = I, within a purifier's run. The first timestep must hold more noise than y does.
  friend Batch<T> denoise(const Ddrm& ddrm, Batch<T> y, detail::Run& run) {
    if (ddrm.timesteps_.size() > 1) return ddrm.walk(Identity(detail::image_shape(y)), y, run);
    // A single step tops the noise up to its timestep's, and needs none of the spectral vectors.
    const detail::DdrmUpdate start = ddrm.update(0);
    run.add_noise(y, 0, start.mix(start.sigma_y).noise);
    return detail::denoised(ddrm.network_, std::move(y), ddrm.timesteps_.front(), run);
  }

 private:
  /// Step k arrives at timesteps_[k]; step 0 is the start.
  [[nodiscard]] detail::DdrmUpdate update(std::size_t k) const {
    return {.sigma_y = detail::to_network_noise(settings_.sigma),
            .sigma_p = Schedule(network_.schedule()).sigma(timesteps_[k]),
            .eta = settings_.eta,
            .eta_b = settings_.eta_b,
            .start = k == 0};
  }

  /// The last step whose result depends on the measurement and fresh noise alone.
  template <class D>
  [[nodiscard]] std::size_t dead_steps(const D& h) const {
    if (!settings_.skip_dead_steps) return 0;
    double smallest = std::numeric_limits<double>::max();
    for (std::size_t i = 0, count = detail::element_count(h.image_shape()); i < count; ++i) {
      smallest = std::min<double>(smallest, h.singular_value(i));
    }
    std::size_t k = 0;
    while (k + 1 < timesteps_.size() && update(k + 1).forgets_the_state(smallest)) ++k;
    return k;
  }

  /// The state stays in spectral coordinates, so a step takes two transforms: to the network, and back.
  template <class D>
  Batch<T> walk(const D& h, const Batch<T>& y, detail::Run& run) const {
    using detail::image_values;
    const Schedule schedule = network_.schedule();
    auto x = detail::empty_batch<T>(y.shape(0), h.image_shape());
    x.fill(0);
    Batch<T> state = x;
    Batch<T> estimate = x;  // the measurement, in spectral coordinates
    Batch<T> z = x;
    Prediction<T> prediction{x, {}};
    std::vector<T> epsilon(detail::element_count(h.image_shape()));
    std::vector<double> noise_levels(epsilon.size());
    const detail::DdrmUpdate start = update(0);
    for (std::size_t i = 0; i < epsilon.size(); ++i) noise_levels[i] = start.noise_at(h.singular_value(i));
    for (std::size_t image = 0; image < y.shape(0); ++image) {
      detail::spectral_estimate(h, image_values(y, image), image_values(estimate, image));
    }
    const detail::Threads threads{run.threads_for(epsilon.size())};

    T sigma = 0;
    for (std::size_t k = dead_steps(h); k < timesteps_.size(); ++k) {
      run.draw(z, k);
      for (std::size_t image = 0; image < y.shape(0); ++image) {
        const std::span<T> u = image_values(state, image);
        std::span<const T> noise = image_values(z, image);
        if (run.has_given_noise()) {  // that is in pixels; our own is white in any basis
          detail::to_spectral(h, noise, image_values(x, image), threads);
          noise = image_values(x, image);
        }
        detail::to_spectral<D, T>(h, image_values(prediction.noise, image), epsilon, threads);
        detail::ddrm_step<T>(update(k), sigma, noise_levels, {u, epsilon, image_values(estimate, image), noise},
                             threads.count);
        detail::from_spectral<D, T>(h, u, image_values(x, image), threads);
      }
      detail::scale(x, detail::Level<T>(schedule, timesteps_[k]).signal);
      run.predict(network_, x, timesteps_[k], prediction);
      sigma = static_cast<T>(schedule.sigma(timesteps_[k]));
    }
    const detail::Level<T> last(schedule, timesteps_.back());
    for (std::size_t i = 0; i < x.size(); ++i)
      x.data()[i] = last.clean_estimate(x.data()[i], prediction.noise.data()[i]);
    return x;
  }

  N network_;
  DdrmSettings settings_;
  Timesteps timesteps_;
};

}  // namespace iwmf
