#pragma once
// What DDPM, DDIM and the reverse SDE share: the two ways to start a walk.

#include <iwmf/diffusion/run.hpp>
#include <iwmf/diffusion/schedule.hpp>

namespace iwmf::detail {

/// The square roots of alpha_bar and of 1 - alpha_bar: x_t = signal x + noise z.
template <class T>
struct Level {
  T signal, noise;

  Level(const Schedule& schedule, int t)
      : signal(static_cast<T>(std::sqrt(schedule.alpha_bar(t)))),
        noise(static_cast<T>(std::sqrt(1 - schedule.alpha_bar(t)))) {}

  [[nodiscard]] T clean_estimate(T x, T epsilon) const { return (x - noise * epsilon) / signal; }
};

/// The network's estimate of the clean image, from one call. `noisy` is that image plus the timestep's noise.
template <ScoreNetwork N, class T>
Batch<T> denoised(const N& network, Batch<T> noisy, int timestep, Run& run) {
  const Level<T> level(network.schedule(), timestep);
  scale(noisy, level.signal);
  Prediction<T> prediction;
  run.predict(network, noisy, timestep, prediction);
  change_each(noisy, prediction.noise, [level](T x, T epsilon) { return level.clean_estimate(x, epsilon); });
  return noisy;
}

/// The same from images in [0, 1], and back to them.
template <ScoreNetwork N, class T>
Batch<T> noised_and_denoised(const N& network, Batch<T> images, int timestep, Run& run) {
  Batch<T> x = to_network_range(std::move(images));
  run.add_noise(x, 0, Schedule(network.schedule()).sigma(timestep));
  return to_image_range(denoised(network, std::move(x), timestep, run));
}

/// Derived::walk(x, run) takes x from the first timestep to the clean state. Everything is in [-1, 1], unclamped.
template <class Derived, ScoreNetwork N>
class Sampler {
 public:
  using Scalar = typename N::Scalar;

  [[nodiscard]] const N& network() const { return network_; }
  [[nodiscard]] const Timesteps& timesteps() const { return timesteps_; }

  /// New images, from pure noise.
  [[nodiscard]] Batch<Scalar> sample(std::size_t count, const Shape& shape, const RunOptions& options = {}) const {
    if (count == 0 || element_count(shape) == 0)
      fail(ErrorKind::bad_setting, "cannot sample ", count, " images of ", shape_text(shape));
    Run run(options, count, count * timesteps_.size());
    auto x = empty_batch<Scalar>(count, shape);
    run.draw(x, 0);
    static_cast<const Derived&>(*this).walk(x, run);
    return x;
  }

  /// Noises a batch to the first timestep, and walks back.
  template <class E>
  [[nodiscard]] Batch<Scalar> purify(const xt::xexpression<E>& batch, const RunOptions& options = {}) const {
    auto x = to_batch<Scalar, 4>(batch.derived_cast());
    if (!all_finite(x)) fail("the input holds a NaN or an infinity");
    Run run(options, x.shape(0), x.shape(0) * timesteps_.size());
    if (x.size() != 0) noise_and_walk(x, run);
    return x;
  }

  /// The same within a purifier's run.
  void noise_and_walk(Batch<Scalar>& x, Run& run) const {
    const Level<Scalar> level(network_.schedule(), timesteps_.front());
    scale(x, level.signal);
    run.add_noise(x, 0, level.noise);
    static_cast<const Derived&>(*this).walk(x, run);
  }

 protected:
  Sampler(N network, Timesteps timesteps) : network_(std::move(network)), timesteps_(std::move(timesteps)) {}

 private:
  N network_;
  Timesteps timesteps_;
};

}  // namespace iwmf::detail
