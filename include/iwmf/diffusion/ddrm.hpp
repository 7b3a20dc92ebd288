#pragma once
// Kawar, Elad, Ermon and Song, Denoising Diffusion Restoration Models, 2022.

#include <iwmf/diffusion/ddrm_update.hpp>
#include <iwmf/diffusion/degradation.hpp>
#include <iwmf/diffusion/range.hpp>
#include <iwmf/diffusion/sampler.hpp>

namespace iwmf {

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

  /// The same within a purifier's run.
  template <Degradation<T> D>
  friend Batch<T> walk_from(const Ddrm& ddrm, const D& h, const Batch<T>& y, detail::Run& run) {
    return ddrm.walk(h, y, run);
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
    double smallest = std::numeric_limits<double>::infinity();
    for (std::size_t i = 0, count = detail::element_count(h.image_shape()); i < count; ++i) {
      smallest = std::min<double>(smallest, h.singular_value(i));
    }
    std::size_t k = 0;
    while (k + 1 < timesteps_.size() && update(k + 1).forgets_the_state(smallest)) ++k;
    return k;
  }

  template <class D>
  Batch<T> walk(const D& h, const Batch<T>& y, detail::Run& run) const {
    const Schedule schedule = network_.schedule();
    auto x = detail::empty_batch<T>(y.shape(0), h.image_shape());
    x.fill(0);
    Batch<T> estimate = x;  // the measurement, in spectral coordinates
    Batch<T> z = x;
    Prediction<T> prediction{x, {}};
    for (std::size_t image = 0; image < y.shape(0); ++image) {
      detail::spectral_estimate(h, detail::image_values(y, image), detail::image_values(estimate, image));
    }
    detail::DdrmWorkspace<T> work(detail::element_count(h.image_shape()));

    for (std::size_t k = dead_steps(h); k < timesteps_.size(); ++k) {  // x holds the clean estimate here
      const detail::Level<T> level(schedule, timesteps_[k]);
      run.draw(z, k);
      for (std::size_t image = 0; image < y.shape(0); ++image) {
        work.step(h, update(k), detail::image_values(x, image), detail::image_values(prediction.noise, image),
                  detail::image_values(estimate, image), detail::image_values(z, image));
      }
      for (T& value : x.storage()) value *= level.signal;
      run.predict(network_, x, timesteps_[k], prediction);
      for (std::size_t i = 0; i < x.size(); ++i)
        x.data()[i] = level.clean_estimate(x.data()[i], prediction.noise.data()[i]);
    }
    return x;
  }

  N network_;
  DdrmSettings settings_;
  Timesteps timesteps_;
};

}  // namespace iwmf
