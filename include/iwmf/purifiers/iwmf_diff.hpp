#pragma once
// IWMF-Diff (Wang et al., 2024): the window filter breaks up a perturbation, and DDRM restores the image.

#include <iwmf/diffusion/ddrm.hpp>
#include <iwmf/diffusion/degradations/identity.hpp>
#include <iwmf/purifiers/filtered_pieces.hpp>
#include <iwmf/purifiers/fitting.hpp>
#include <iwmf/purifiers/mean_of_draws.hpp>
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
  int draws = 3;  ///< The result is their mean.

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
            .draws = 1};
  }

  template <class Visit>
  void for_each_field(const Visit& visit) {
    visit(detail::fields::lambda, lambda);
    visit(detail::fields::window, window);
    visit(detail::fields::positions, positions);
    detail::visit_restoration_fields(*this, visit);
    visit(detail::fields::draws, draws);
  }
};

template <ScoreNetwork N>
class IwmfDiff : public detail::PurifierBase<IwmfDiff<N>, typename N::Scalar> {
  using T = typename N::Scalar;

 public:
  explicit IwmfDiff(const N& network, const IwmfDiffSettings& settings = {})
      : settings_(checked(settings)),
        filter_({settings.lambda, settings.window, settings.positions}),
        ddrm_(network, ddrm_settings(settings, network.schedule())) {}

  [[nodiscard]] const IwmfDiffSettings& settings() const { return settings_; }

  [[nodiscard]] std::size_t network_calls(Size size) const {
    return static_cast<std::size_t>(settings_.draws) * fitting(size).tiles() * calls_per_tile();
  }

 private:
  friend detail::PurifierBase<IwmfDiff, T>;

  static DdrmSettings ddrm_settings(const IwmfDiffSettings& settings, const Schedule& schedule) {
    const double undoubled = settings.sigma / detail::to_network_noise(1);
    DdrmSettings ddrm{settings.convention == Convention::released ? undoubled : settings.sigma, settings.steps,
                      settings.eta, settings.eta_b};
    // DDRM starts from the measurement only at a timestep that holds more noise than it does.
    const double noise = std::nextafter(detail::to_network_noise(ddrm.sigma), 100.0);
    const int start = schedule.first_timestep_with(noise);
    if (settings.steps == 1) {
      ddrm.timesteps = {start};
    } else if (sampling_timesteps(schedule, settings.steps).front() < start) {
      detail::fail(ErrorKind::bad_setting, "a sigma of ", settings.sigma, " is more than ", settings.steps,
                   " steps can remove; use more steps");
    }
    return ddrm;
  }

  [[nodiscard]] detail::Fitting fitting(Size size) const { return {network_info(ddrm_.network()), size}; }
  [[nodiscard]] std::size_t calls_per_tile() const {
    return settings_.sigma == 0 ? 0 : ddrm_.network_calls(Identity({1, 1, 1}));
  }

  [[nodiscard]] Batch<T> purify(const Batch<T>& images, const RunOptions& options) const;

  [[nodiscard]] Batch<T> restore(Batch<T> piece, detail::Run& run) const {
    const Identity identity(detail::image_shape(piece));
    if (settings_.convention == Convention::released) return walk_from(ddrm_, identity, piece, run);
    // Added at the network's size, the noise is white, as DDRM assumes.
    std::vector<std::uint64_t> streams = run.streams;
    for (std::uint64_t& stream : run.streams) stream = detail::substream(stream, detail::Branch::measurement);
    run.add_noise(piece, 0, settings_.sigma);
    run.streams = std::move(streams);
    piece = to_network_range(std::move(piece));
    if (settings_.steps > 1) return to_image_range(walk_from(ddrm_, identity, piece, run));
    // DDRM's single step tops the noise up to its timestep's, and needs none of its spectral vectors.
    const int timestep = ddrm_.timesteps().front();
    const double given = detail::to_network_noise(settings_.sigma);
    const double wanted = Schedule(ddrm_.network().schedule()).sigma(timestep);
    run.add_noise(piece, 0, std::sqrt((wanted - given) * (wanted + given)));
    return to_image_range(detail::denoised(ddrm_.network(), std::move(piece), timestep, run));
  }

  IwmfDiffSettings settings_;
  Iwmf filter_;
  Ddrm<N> ddrm_;
};

// Outside the class, so that iwmf::compiled can hold it.
template <ScoreNetwork N>
auto IwmfDiff<N>::purify(const Batch<T>& images, const RunOptions& options) const -> Batch<T> {
  const Size size = detail::image_size(images);
  if (settings_.sigma == 0) {
    return detail::mean_of(settings_.draws, options, 0,
                           [&](const RunOptions& draw) { return filter_.batch(images, draw); });
  }
  auto mean = Batch<T>::from_shape(images.shape());
  detail::CallInParts call(options, images.shape(0) * network_calls(size));
  const detail::Fitting fit = fitting(size);
  const auto draws = static_cast<std::size_t>(settings_.draws);
  const std::size_t together = fit.draws_per_call(images);
  for (std::size_t first = 0; first < draws; first += together) {
    detail::DrawGroup group{.earlier_draws = first};
    std::vector<detail::FilteredPieces<T>> filtered;
    RunOptions draw = options;
    for (std::size_t index = first; index < std::min(draws, first + together); ++index) {
      if (draws > 1) draw = call.part(detail::Branch::draw, index);
      group.streams.push_back(draw.stream);
      filtered.emplace_back(images, filter_.settings(), draw);
    }
    fit.mix_into(
        mean, group, [&](const detail::Piece& piece) { return detail::piece_of_each(filtered, piece); }, draw,
        calls_per_tile(), [&](Batch<T> piece, detail::Run& run) { return restore(std::move(piece), run); });
  }
  return mean;
}

}  // namespace iwmf
