#pragma once
// Randomised smoothing: Cohen, Rosenfeld and Kolter, 2019.

#include <iwmf/purifiers/composing.hpp>
#include <iwmf/purifiers/confidence.hpp>
#include <iwmf/purifiers/one_shot.hpp>

namespace iwmf {

struct CertifySettings {
  int selection_draws = 100;  ///< Samples to choose the answer.
  int draws = 1000;           ///< Fresh ones, to count it. More allow a larger radius.
  double alpha = 0.001;       ///< The chance that the certificate is wrong.
};

template <class Answer>
struct Certificate {
  std::optional<Answer> answer{};  ///< Empty when it abstains.
  double radius = 0;               ///< No change of a smaller L2 norm, in [0, 1] units, alters the smoothed answer.
  double probability = 0;          ///< A lower bound on the chance that one sample gives the chosen answer.
  int votes = 0;                   ///< Out of CertifySettings::draws.
};

/// Certifies the smoothed decision: the answer that `decide` gives most often on the denoiser's samples.
template <ScoreNetwork N, class E, class Decide>
auto certify(const OneShot<N>& denoiser, const xt::xexpression<E>& image, Decide decide,
             const CertifySettings& settings = {}, const RunOptions& options = {}) {
  using Answer = detail::AnswerOf<OneShot<N>, E, Decide>;
  detail::check_range("selection_draws", settings.selection_draws, 1, 10'000'000);
  detail::check_draws(settings.draws);
  detail::check_range("alpha", settings.alpha, 1e-100, 0.5);
  const auto batch = detail::to_batch<typename N::Scalar, 3>(image.derived_cast());
  detail::check_pixels(batch);
  if (colour_channels(batch.shape(3)) != batch.shape(3)) {
    detail::fail("cannot certify an image with alpha, which gets no noise: drop that channel first");
  }
  // The proof needs the noise on every pixel of the input, before anything else is done with it.
  if (denoiser.settings().size)
    detail::fail(ErrorKind::bad_setting, "cannot certify with size: resize the image first");
  RunOptions settled = detail::settled(options, 1);
  settled.single_scale = true;

  const int all_draws = settings.selection_draws + settings.draws;
  detail::CallInParts call(settled,
                           static_cast<std::size_t>(all_draws) * denoiser.network_calls_at(detail::image_size(batch)));
  const Answer chosen =
      detail::count_votes<Answer>(denoiser, batch, decide, settings.selection_draws, call, detail::Branch::selection)
          .answer;
  Certificate<Answer> certificate;
  detail::for_each_sample(denoiser, batch, settings.draws, call, detail::Branch::draw,
                          [&](const auto& purified) { certificate.votes += decide(purified) == chosen ? 1 : 0; });

  certificate.probability = detail::clopper_pearson_lower(certificate.votes, settings.draws, settings.alpha);
  if (certificate.probability > 0.5) {
    certificate.answer = chosen;
    certificate.radius = denoiser.settings().sigma * detail::normal_quantile(certificate.probability);
  }
  return certificate;
}

}  // namespace iwmf
