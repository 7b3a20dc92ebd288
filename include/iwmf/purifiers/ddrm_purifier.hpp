#pragma once

#include <iwmf/purifiers/iwmf_diff.hpp>

namespace iwmf {

struct DdrmPurifierSettings {
  double sigma = 0.09;  ///< The noise that is added and removed, in [0, 1] units. At 0 the image stays as it is.
  int steps = 20;
  double eta = 0.85;
  double eta_b = 1;
  Convention convention = Convention::described;

  static DdrmPurifierSettings balanced() { return {}; }
  static DdrmPurifierSettings strong() { return {.sigma = 0.15}; }
  static DdrmPurifierSettings fast() { return {.sigma = 0.08, .steps = 1}; }

  /// What the IWMF-Diff paper calls DiffPure.
  static DdrmPurifierSettings paper() {
    return {.sigma = 0.15, .steps = 20, .eta = 0.85, .eta_b = 1, .convention = Convention::released};
  }

  template <class Visit>
  void for_each_field(const Visit& visit) {
    detail::visit_restoration_fields(*this, visit);
  }
};

/// DDRM's denoising as a defence: IWMF-Diff without the filter.
template <ScoreNetwork N>
class DdrmPurifier : public detail::PurifierBase<DdrmPurifier<N>, typename N::Scalar> {
  using T = typename N::Scalar;

 public:
  explicit DdrmPurifier(const N& network, const DdrmPurifierSettings& settings = {})
      : settings_(settings),
        pipeline_(network, {.lambda = 0,
                            .sigma = settings.sigma,
                            .convention = settings.convention,
                            .steps = settings.steps,
                            .eta = settings.eta,
                            .eta_b = settings.eta_b,
                            .draws = 1}) {}

  [[nodiscard]] const DdrmPurifierSettings& settings() const { return settings_; }
  [[nodiscard]] std::size_t network_calls(Size size) const { return pipeline_.network_calls(size); }

 private:
  friend detail::PurifierBase<DdrmPurifier, T>;

  [[nodiscard]] Batch<T> purify(Batch<T> images, const RunOptions& options) const {
    return pipeline_.batch(std::move(images), options);
  }

  DdrmPurifierSettings settings_;
  IwmfDiff<N> pipeline_;
};

}  // namespace iwmf
