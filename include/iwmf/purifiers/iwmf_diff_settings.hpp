#pragma once

#include <iwmf/diffusion/ddrm.hpp>
#include <iwmf/filter/iwmf.hpp>
#include <iwmf/purifiers/composing.hpp>
#include <iwmf/purifiers/shared_fields.hpp>

namespace iwmf {

/// The paper and its authors' code differ.
enum class Convention {
  described,  ///< Noise of sigma is added after the filter, and the network sees [-1, 1].
  released,   ///< No noise is added, and the network sees [0, 1], with sigma as given.
};

constexpr std::array<std::string_view, 2> choice_names(Convention /*unused*/) { return {"described", "released"}; }

namespace detail {

template <class Settings, class Visit>
void visit_restoration_fields(Settings& settings, const Visit& visit) {
  visit(fields::sigma(2), settings.sigma);
  visit(Field{"convention", "IWMF-Diff as its paper describes it, or as its authors' code runs"}, settings.convention);
  visit(fields::steps, settings.steps);
  visit(fields::eta(1), settings.eta);
  visit(Field{"eta_b", "DDRM's trust in the measurement", 0, 1}, settings.eta_b);
}

}  // namespace detail

struct IwmfDiffSettings {
  double lambda = 0.07;  ///< Windows for each pixel.
  int window = 3;
  double sigma = 0.06;  ///< The noise that DDRM removes, in [0, 1] units. At 0 the network is not called.
  WindowPositions positions = WindowPositions::per_channel;
  Convention convention = Convention::described;
  int steps = 1;  ///< DDRM's. One is taken at the timestep that suits sigma. Of more, most are dead and cost nothing.
  double eta = 0.85;  ///< This and eta_b act from the second step on.
  double eta_b = 1;
  int draws = 3;              ///< The result is the mean of this many samples.
  std::optional<int> size{};  ///< The shorter side at which your model looks. If set, that is the only scale.
  bool multiscale = true;     ///< Else, whether to cover every scale down to 224, or only the image's own.
  /// Whether the built-in network's students may stand in for balanced() and fast(), with one small call each.
  bool distilled = true;

  static IwmfDiffSettings balanced() { return {}; }
  static IwmfDiffSettings strong() { return {.lambda = 0.05, .sigma = 0.38, .draws = 12}; }
  static IwmfDiffSettings fast() { return {.lambda = 0.05, .sigma = 0.06, .draws = 1}; }

  /// The authors' released settings.
  static IwmfDiffSettings paper() {
    return {.lambda = 0.25,
            .window = 3,
            .sigma = 0.15,
            .positions = WindowPositions::shared,
            .convention = Convention::released,
            .steps = 20,
            .eta = 0.85,
            .eta_b = 1,
            .draws = 1,
            .multiscale = false};
  }

  template <class Visit>
  void for_each_field(const Visit& visit) {
    visit(detail::fields::lambda, lambda);
    visit(detail::fields::window, window);
    visit(detail::fields::positions, positions);
    detail::visit_restoration_fields(*this, visit);
    visit(detail::fields::draws, draws);
    detail::visit_scale_fields(*this, visit);
    visit(Field{"distilled", "Whether one call of a small built-in network may stand in for balanced or fast"},
          distilled);
  }

  /// The one that was trained for just these settings, at any scale.
  [[nodiscard]] std::optional<Student> student() const {
    const auto sampling = [](const IwmfDiffSettings& of) {
      return std::tie(of.lambda, of.window, of.sigma, of.positions, of.convention, of.steps, of.draws);
    };
    if (distilled && sampling(*this) == sampling(balanced())) return Student::balanced;
    if (distilled && sampling(*this) == sampling(fast())) return Student::fast;
    return {};
  }
};

namespace detail {

inline DdrmSettings ddrm_settings(const IwmfDiffSettings& settings, const Schedule& schedule) {
  const double undoubled = settings.sigma / to_network_noise(1);
  DdrmSettings ddrm{settings.convention == Convention::released ? undoubled : settings.sigma, settings.steps,
                    settings.eta, settings.eta_b};
  // DDRM starts from the measurement only at a timestep that holds more noise than it does.
  const int start = schedule.first_timestep_with(std::nextafter(to_network_noise(ddrm.sigma), 100.0));
  if (settings.steps == 1) {
    ddrm.timesteps = {start};
  } else if (sampling_timesteps(schedule, settings.steps).front() < start) {
    fail(ErrorKind::bad_setting, "a sigma of ", settings.sigma, " is more than ", settings.steps,
         " steps can remove; use more steps");
  }
  return ddrm;
}

}  // namespace detail
}  // namespace iwmf
