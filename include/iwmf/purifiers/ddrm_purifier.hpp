#pragma once

#include <iwmf/purifiers/iwmf_diff.hpp>

namespace iwmf {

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
