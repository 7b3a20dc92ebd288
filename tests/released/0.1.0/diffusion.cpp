// Schedules, networks, samplers and DDRM.

#include <iwmf/diffusion/degradations.hpp>

#include "checks.hpp"

namespace released {

/// The least that a user's own network has.
struct OwnNetwork {
  using Scalar = float;
  static iwmf::Schedule schedule() { return {}; }
  static void predict(const iwmf::Batch<float>& x, int /*timestep*/, iwmf::Prediction<float>& out,
                      iwmf::Context& /*context*/) {
    out.noise = x;
  }
};

/// The least that a user's own operator has.
struct OwnDegradation {
  static iwmf::Shape image_shape() { return {8, 8, 3}; }
  static iwmf::Shape measurement_shape() { return {8, 8, 3}; }
  static double singular_value(std::size_t /*coordinate*/) { return 1; }
  static void apply(std::span<const float> in, std::span<float> out) { std::copy(in.begin(), in.end(), out.begin()); }
  static void to_spectral(std::span<const float> in, std::span<float> out) { apply(in, out); }
  static void from_spectral(std::span<const float> in, std::span<float> out) { apply(in, out); }
  static void measurement_to_spectral(std::span<const float> in, std::span<float> out) { apply(in, out); }
};

template <class Sampler>
void check_sampler(const char* name, const Sampler& sampler) {
  static_assert(std::same_as<typename Sampler::Scalar, float>);
  static_assert(requires {
    sampler.network().info();
    sampler.sample(1, {8, 8, 3});
    sampler.purify(pictures());
    Sampler(sampler.network());
  });
  CHECK(sampler.timesteps().size() == 3);
  check_as_released(name, sampler.purify(sampler.sample(2, {4, 4, 3}, {.seed = 7}), {.seed = 8}));
}

TEST_CASE("schedules and timesteps") {
  using iwmf::Schedule;
  const Schedule usual;
  check_as_released(
      "schedules",
      std::array{usual.sigma(99), Schedule::linear().beta(500), Schedule::linear(9, 0.1, 0.2).alpha_bar(4),
                 Schedule::scaled_linear().sigma(99), Schedule::scaled_linear(9, 0.1, 0.2).sigma(4),
                 Schedule::cosine().sigma(99), Schedule::cosine(9).sigma(4), Schedule(std::vector{0.1, 0.2}).sigma(1)});
  CHECK(usual.size() == 1000);
  CHECK(iwmf::sampling_timesteps(usual, 4) == iwmf::Timesteps{750, 500, 250, 0});
  CHECK(iwmf::purifying_timesteps(usual, 0.1, 4) == iwmf::Timesteps{99, 74, 49, 24});
  CHECK(iwmf::purifying_timesteps(usual, 0.1).size() == 100);
  const iwmf::VpSde sde(usual);
  check_as_released("sde", std::array{sde.beta(0.3), sde.drift(0.3), sde.diffusion(0.3), iwmf::VpSde().deviation(0.3)});
}

TEST_CASE("networks and adapters") {
  static_assert(iwmf::ScoreNetwork<OwnNetwork> && iwmf::ScoreNetwork<iwmf::Unet> &&
                iwmf::ScoreNetwork<iwmf::AnyNetwork<double>>);
  static_assert(std::same_as<decltype(iwmf::builtin_network()), iwmf::Unet> &&
                std::same_as<decltype(iwmf::builtin_network({.threads = 1})), iwmf::Unet>);
  static_assert(requires(iwmf::Prediction<double>(*function)(const iwmf::Batch<double>&, int)) {
    iwmf::make_network<double>(function, {.info = {.channels = 3}});
  });
  using enum iwmf::PredictionType;
  for (const auto& [name, type] :
       {std::pair{"noise", noise}, {"clean", clean}, {"velocity", velocity}, {"score", score}}) {
    const iwmf::AnyNetwork network = iwmf::ConvertedNetwork(OwnNetwork{}, type);
    CHECK((network.schedule().size() == 1000 && !network.info().size));
    iwmf::Context context;
    iwmf::Prediction<float> prediction;
    network.predict(pictures(), 300, prediction, context);
    check_as_released(name, prediction.noise);
  }
}

TEST_CASE("seeded samplers") {
  check_sampler("Ddpm", iwmf::Ddpm(plain_network(), {.steps = 3}));
  check_sampler("Ddim", iwmf::Ddim(plain_network(), {.steps = 3, .eta = 0.5}));
  check_sampler("ReverseSde", iwmf::ReverseSde(plain_network(), {.strength = 0.1, .steps = 3}));
  CHECK(iwmf::Ddpm(plain_network()).timesteps().size() == 1000);
  CHECK(iwmf::Ddim(plain_network()).timesteps().size() == 50);
  CHECK(iwmf::Ddrm(plain_network()).timesteps().size() == 20);
}

TEST_CASE("DDRM and its operators") {
  const iwmf::Shape shape{8, 8, 3};
  const iwmf::Ddrm ddrm{plain_network(), {.sigma = 0.02, .steps = 5}};
  static_assert(std::same_as<decltype(ddrm)::Scalar, float>);
  const iwmf::Identity identity(shape);
  static_assert(requires {
    ddrm.network().info();
    ddrm.restore(identity, picture());
    ddrm.sample(identity, pictures());
  });
  CHECK(ddrm.network_calls(identity) >= 1);
  check_as_released("Ddrm::sample", ddrm.sample(identity, pictures(), {.seed = 7}));
  check_as_released("Ddrm::restore", ddrm.restore(OwnDegradation{}, picture(), {.seed = 7}));

  // An operator's spectral basis is its own choice, so these are results that do not depend on it.
  const auto check = [](const char* name, const iwmf::Degradation auto& h) {
    check_as_released(name, iwmf::pseudo_inverse(h, iwmf::degrade(h, picture())));
  };
  auto mask = xt::xtensor<float, 2>::from_shape({8, 8});
  for (std::size_t i = 0; i < mask.size(); ++i) mask.data()[i] = static_cast<float>(i % 2);
  check("Inpainting", iwmf::Inpainting(shape, mask));
  check("block_downscale", iwmf::block_downscale(shape, 2));
  check("bicubic_downscale", iwmf::bicubic_downscale(shape, 2));
  check("blur", iwmf::blur(shape, iwmf::uniform_kernel(3), iwmf::gaussian_kernel(1.5)));
  check("greyscale", iwmf::greyscale(shape));
  check("WalshHadamard", iwmf::WalshHadamard(shape, 0.25, 3));
  static_assert(requires {
    iwmf::blur<double>(shape, {1}, {1}, 0.1);
    iwmf::bicubic_downscale<double>(shape, 2, 0.1);
    iwmf::block_downscale<double>(shape, 2);
    iwmf::greyscale<double>(shape);
    iwmf::DenseDegradation(shape, mask);
  });
  static_assert(iwmf::Degradation<iwmf::DenseDegradation, double>);
}

}  // namespace released
