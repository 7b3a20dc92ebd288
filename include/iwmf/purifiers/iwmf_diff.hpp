#pragma once
// IWMF-Diff (Wang et al., 2024): the window filter breaks up a perturbation, and DDRM restores the image.

#include <iwmf/purifiers/iwmf_diff_settings.hpp>
#include <iwmf/purifiers/tiling.hpp>

namespace iwmf {

template <ScoreNetwork N>
class IwmfDiff : public detail::MultiscalePurifier<IwmfDiff<N>, IwmfDiffSettings, typename N::Scalar> {
  using T = typename N::Scalar;
  using Base = detail::MultiscalePurifier<IwmfDiff, IwmfDiffSettings, T>;
  friend Base;

 public:
  explicit IwmfDiff(const N& network, const IwmfDiffSettings& settings = {})
      : IwmfDiff(network, settings, student_for(network, settings)) {}

 private:
  /// A student, and the timestep whose noise it takes.
  struct Distilled {
    N network;
    int timestep;
  };

  IwmfDiff(const N& network, IwmfDiffSettings settings, std::optional<Distilled> student)
      : Base((settings.distilled = student.has_value(), settings), network_info(network).size.has_value()),
        ddrm_(network, detail::ddrm_settings(settings, network.schedule())),
        student_(std::move(student)),
        calls_per_tile_(settings.sigma == 0 ? 0 : ddrm_.network_calls(Identity({1, 1, 1}))) {}

  static std::optional<Distilled> student_for(const N& network, const IwmfDiffSettings& settings) {
    const std::optional<Student> which = settings.student();
    if (!which) return {};
    const std::optional<N> student = student_of(network, *which);
    if (!student) return {};
    const double noise = detail::to_network_noise(student_sigma(*which));
    return Distilled{*student, Schedule(student->schedule()).first_timestep_with(noise)};
  }

  [[nodiscard]] detail::Tiling tiling(Size size) const { return {network_info(ddrm_.network()), size}; }
  [[nodiscard]] std::size_t network_calls_at(Size size) const {
    return static_cast<std::size_t>(student_ ? 1 : this->settings().draws) * tiling(size).count() * calls_per_tile_;
  }
  [[nodiscard]] Batch<T> purify_at_scale(Batch<T> images, const RunOptions& options) const;

  Ddrm<N> ddrm_;
  std::optional<Distilled> student_;
  std::size_t calls_per_tile_;
};

// Outside the class, so that iwmf::compiled can hold it.
template <ScoreNetwork N>
auto IwmfDiff<N>::purify_at_scale(Batch<T> images, const RunOptions& options) const -> Batch<T> {
  const IwmfDiffSettings& settings = this->settings();
  const detail::Tiling tiles = tiling(detail::image_size(images));
  if (student_ && options.distilled) {
    return tiles.apply(std::move(images), options, 1, [&](Batch<T> x, detail::Run& run) {
      return detail::noised_and_denoised(student_->network, std::move(x), student_->timestep, run);
    });
  }
  const IwmfSettings filter{settings.lambda, settings.window, settings.positions, {}, false};
  if (settings.sigma == 0) return MeanOfDraws(Iwmf(filter), settings.draws).batch(std::move(images), options);

  // 1. Blur the image with the window mean filter.
  const auto blur = [&](Batch<T>& x, const detail::Band& band) { detail::filter_band(filter, x, band, options); };

  const auto restore = [&](Batch<T> y, detail::Run& run) {
    if (settings.convention == Convention::released) return denoise(ddrm_, std::move(y), run);
    // 2. Add Gaussian noise: y = x + sigma z. Added at the network's size, it is white, as DDRM assumes.
    run.add_noise(y, 0, settings.sigma, detail::Branch::measurement);
    // 3. Restore the image with DDRM, taking y for a measurement with H = I and noise of sigma.
    return to_image_range(denoise(ddrm_, to_network_range(std::move(y)), run));
  };

  // The result is the mean of several samples; the paper takes one.
  const detail::Sampling<T> samples{static_cast<std::size_t>(settings.draws), blur,
                                    detail::band_margin(settings.lambda, settings.window)};
  return tiles.apply(std::move(images), options, calls_per_tile_, restore, samples);
}

struct DdrmPurifierSettings {
  double sigma = 0.09;  ///< The noise that is added and removed, in [0, 1] units. At 0 the image stays as it is.
  int steps = 20;
  double eta = 0.85;
  double eta_b = 1;
  Convention convention = Convention::described;
  std::optional<int> size{};  ///< The shorter side at which your model looks. If set, that is the only scale.
  bool multiscale = true;     ///< Else, whether to cover every scale down to 224, or only the image's own.

  static DdrmPurifierSettings balanced() { return {}; }
  static DdrmPurifierSettings strong() { return {.sigma = 0.15}; }
  static DdrmPurifierSettings fast() { return {.sigma = 0.08, .steps = 1}; }

  /// What the IWMF-Diff paper calls DiffPure.
  static DdrmPurifierSettings paper() {
    return {
        .sigma = 0.15, .steps = 20, .eta = 0.85, .eta_b = 1, .convention = Convention::released, .multiscale = false};
  }

  template <class Visit>
  void for_each_field(const Visit& visit) {
    detail::visit_restoration_fields(*this, visit);
    detail::visit_scale_fields(*this, visit);
  }
};

/// DDRM's denoising as a defence: IWMF-Diff without the filter.
template <ScoreNetwork N>
class DdrmPurifier : public IwmfDiff<N> {
 public:
  explicit DdrmPurifier(const N& network, const DdrmPurifierSettings& settings = {})
      : IwmfDiff<N>(network, {.lambda = 0,
                              .sigma = settings.sigma,
                              .convention = settings.convention,
                              .steps = settings.steps,
                              .eta = settings.eta,
                              .eta_b = settings.eta_b,
                              .draws = 1,
                              .size = settings.size,
                              .multiscale = settings.multiscale}),
        settings_(settings) {}

  [[nodiscard]] const DdrmPurifierSettings& settings() const { return settings_; }

 private:
  DdrmPurifierSettings settings_;
};

}  // namespace iwmf
