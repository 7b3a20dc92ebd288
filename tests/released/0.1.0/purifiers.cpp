// Every purifier, with a seed and settings that no later tuning changes.

#include <iwmf/io/eigenfaces.hpp>

#include "checks.hpp"

namespace released {

/// The least that a user's own purifier has.
struct OwnPurifier {
  iwmf::Image<float> operator()(const iwmf::Image<float>& image, const iwmf::RunOptions& /*options*/) const {
    return image;
  }
  static iwmf::Batch<float> batch(const iwmf::Batch<float>& images, const iwmf::RunOptions& /*options*/) {
    return images;
  }
};

struct OwnAutoencoder {
  using Scalar = float;
  static iwmf::Shape shape() { return {8, 8, 3}; }
  static iwmf::Encoding<float> encode(const iwmf::Batch<float>& small, iwmf::Context& /*context*/) {
    return {{small.data()[0]}, {-2}};
  }
  static iwmf::Batch<float> decode(const iwmf::Codes<float>& codes, const iwmf::Encoding<float>& /*encoding*/,
                                   iwmf::Context& /*context*/) {
    auto images = iwmf::Batch<float>::from_shape({codes.shape(0), 8, 8, 3});
    for (std::size_t i = 0; i < images.size(); ++i) images.data()[i] = codes.data()[i / 192];
    return images;
  }
};

template <iwmf::Purifier P>
void check_purifier(const char* name, const P& purify) {
  static_assert(requires {
    purify(picture());
    purify(iwmf::Image<double>());
    purify.batch(pictures());
    iwmf::network_calls(purify, {8, 8});
  });
  check_as_released(name, purify.batch(pictures(), {.seed = 7, .image_ids = {5, 9}, .stream = 2}));
}

template <class P, class Settings, class... Network>
constexpr bool has_presets = requires(const P& purifier, const Network&... network) {
  P(network...);
  P(network..., {Settings::balanced()});
  P(network..., Settings::strong());
  { purifier.settings() } -> std::convertible_to<Settings>;
};

template <class Settings>
constexpr bool adapts_to_a_schedule = requires {
  Settings::balanced(iwmf::Schedule());
  Settings::strong(iwmf::Schedule());
};

TEST_CASE("presets and default arguments") {
  using namespace iwmf;
  static_assert(has_presets<Iwmf, IwmfSettings> && has_presets<Avae<OwnAutoencoder>, AvaeSettings, OwnAutoencoder>);
  static_assert(has_presets<IwmfDiff<Unet>, IwmfDiffSettings, Unet> &&
                has_presets<OneShot<Unet>, OneShotSettings, Unet>);
  static_assert(has_presets<DdrmPurifier<Unet>, DdrmPurifierSettings, Unet>);
  static_assert(has_presets<DiffPure<Unet>, DiffPureSettings, Unet> && adapts_to_a_schedule<DiffPureSettings>);
  static_assert(has_presets<DdpmPurifier<Unet>, DdpmPurifierSettings, Unet> &&
                adapts_to_a_schedule<DdpmPurifierSettings>);
  static_assert(has_presets<DdimPurifier<Unet>, DdimPurifierSettings, Unet> &&
                adapts_to_a_schedule<DdimPurifierSettings>);
  static_assert(Autoencoder<OwnAutoencoder> && PinAgent<TopAgent, float> && PinAgent<ThresholdAgent, double>);
  CHECK(network_calls(OwnPurifier{}, {8, 8}) == 0);
}

TEST_CASE("seeded purifiers") {
  using namespace iwmf;
  const auto network = plain_network();
  const Iwmf filter(IwmfSettings::paper());
  check_purifier("Iwmf", filter);
  check_purifier("IwmfDiff", IwmfDiff(network, IwmfDiffSettings::paper()));
  check_purifier("IwmfDiff, described",
                 IwmfDiff(network, {0.1, 3, 0.1, WindowPositions::per_channel, Convention::described, 1, 0.85, 1, 2}));
  check_purifier("DdrmPurifier", DdrmPurifier(network, DdrmPurifierSettings::paper()));
  check_purifier("DiffPure", DiffPure(network, DiffPureSettings::paper()));
  check_purifier("DdpmPurifier", DdpmPurifier(network, DdpmPurifierSettings::paper()));
  check_purifier("DdimPurifier", DdimPurifier(network, DdimPurifierSettings::paper()));
  check_purifier("Avae", Avae(OwnAutoencoder{}, AvaeSettings::paper()));
  const AnyPurifier<> one_shot = OneShot(network, OneShotSettings::paper());
  check_purifier("OneShot", one_shot);
  const MeanOfDraws mean(Chain(filter, OwnPurifier{}, one_shot), 2);
  check_purifier("MeanOfDraws of a Chain", mean);
  CHECK(mean.network_calls({8, 8}) == 2);
  check_as_released("one image", filter(picture(), {.seed = 7}));
}

TEST_CASE("seeded votes and certificates") {
  const iwmf::OneShot denoiser(plain_network(), {.sigma = 0.25});
  const auto decide = [](const iwmf::Image<float>& image) { return image(0, 0, 0) < 0.5F; };
  static_assert(requires {
    iwmf::majority_vote(denoiser, picture(), decide, 3);
    iwmf::certify(denoiser, picture(), decide);
  });
  const iwmf::Vote<bool> vote = iwmf::majority_vote(denoiser, picture(), decide, 30, {.seed = 7});
  const iwmf::Certificate<bool> certificate = iwmf::certify(denoiser, picture(), decide, {10, 60, 0.01}, {.seed = 7});
  CHECK((vote.answer && vote.draws == 30 && certificate.answer == true));
  check_as_released("votes",
                    std::array{1.0 * vote.votes, 1.0 * certificate.votes, certificate.radius, certificate.probability});
}

}  // namespace released
