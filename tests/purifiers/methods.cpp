// Each purifier against the sampler that it wraps, or against stored outputs.

#include <support/vectors.hpp>

#include "family.hpp"

namespace {
template <class T>
iwmf::Image<T> stored_image(const std::string& name) {
  return iwmf::to_image_range(support::read_vector<T>(name));
}
}  // namespace

TEST_CASE("DiffPure's variants, DDPM and DDIM give the stored outputs on an image in [0, 1]") {
  using enum iwmf::DiffPureVariant;
  const support::VectorNetwork<double> network;
  const auto check = [](const auto& purify, const std::string& name) {
    INFO(name);
    CHECK(support::largest_difference(purify(stored_image<double>("x"), support::recorded_noise()),
                                      stored_image<double>(name)) < support::vector_tolerance);
  };
  check(iwmf::DiffPure(network, {.strength = 0.1}), "diffpure_sde");
  check(iwmf::DiffPure(network, {.strength = 0.1, .variant = ode}), "diffpure_ode");
  check(iwmf::DiffPure(network, {.strength = 0.1, .variant = ddpm}), "ddpm_small");
  check(iwmf::DdpmPurifier(network, {.strength = 0.1}), "ddpm_small");
  check(iwmf::DdimPurifier(network, {.eta = 0.5, .timesteps = iwmf::sampling_timesteps({}, 20)}), "ddim_eta050");
}

TEST_CASE("IWMF-Diff is the filter and then DDRM, in both conventions") {
  const support::VectorNetwork<double> network;
  const auto image = stored_image<double>("x");
  auto settings = iwmf::IwmfDiffSettings::paper();
  auto options = support::recorded_noise();
  options.seed = 1;

  const auto filtered = iwmf::Iwmf({0.25, 3, iwmf::WindowPositions::shared})(image, options);
  const auto whole = iwmf::IwmfDiff(network, settings)(image, options);
  settings.lambda = 0;
  CHECK(support::largest_difference(whole, iwmf::IwmfDiff(network, settings)(filtered, options)) == 0);

  auto released = support::read_vector("ddrm_unit_range");
  for (float& value : released.storage()) value = std::clamp(value, 0.0F, 1.0F);
  CHECK(support::largest_difference(iwmf::IwmfDiff(network, settings)(image, options), released) <
        support::vector_tolerance);

  // As described, noise of sigma comes first, from a stream of its own.
  settings.convention = iwmf::Convention::described;
  options.noise = [recorded = options.noise](const iwmf::NoiseAddress& at) {
    return at.stream == 0 ? recorded(at) : 0.5;
  };
  auto noisy = image;
  for (double& value : noisy.storage()) value += 0.5 * 0.15;
  const auto expected = iwmf::Ddrm(network, {.sigma = 0.15}).restore(iwmf::Identity({8, 8, 3}), noisy, options);
  CHECK(support::largest_difference(iwmf::IwmfDiff(network, settings)(image, options), expected) < 1e-9);
}

TEST_CASE("the paper's setting calls the network two or three times, not twenty") {
  std::vector<int> called;
  const Network network = iwmf::make_network([&](const iwmf::Batch<float>& x, int t) {
    called.push_back(t);
    return x;
  });
  auto settings = iwmf::IwmfDiffSettings::paper();
  iwmf::IwmfDiff(network, settings)(support::random_image({4, 4, 3}));
  settings.convention = iwmf::Convention::described;
  iwmf::IwmfDiff(network, settings)(support::random_image({4, 4, 3}));
  CHECK(called == std::vector{50, 0, 100, 50, 0});
}

TEST_CASE("one-shot denoising, and IWMF-Diff in one step, give a Gaussian's posterior mean") {
  const Network network = gaussian_network({}, 0.04);
  for (const auto& purify : std::vector<iwmf::AnyPurifier<float>>{
           iwmf::OneShot(network, {.sigma = 0.1}), iwmf::IwmfDiff(network, {.sigma = 0.1, .steps = 1, .draws = 1})}) {
    const auto result = purify(support::flat_image({100, 100, 1}, 0.7), {.seed = 1});
    // Signal and noise both have a deviation of 0.2 in the network's units, so the estimate goes half way.
    CHECK(std::abs(support::mean(result) - 0.6) < 0.003);
    CHECK(std::abs(std::sqrt(support::variance(result)) - 0.05) < 0.002);
  }
}

TEST_CASE("DiffPure's paper preset follows the kind of network") {
  const auto faces = iwmf::DiffPureSettings::paper({.size = iwmf::Size{256, 256}});
  CHECK((faces.strength == 0.5 && faces.variant == iwmf::DiffPureVariant::ddpm));
  CHECK(iwmf::DiffPureSettings::paper({.size = iwmf::Size{256, 256}, .variance = iwmf::Variance::learned_range})
            .strength == 0.15);
  CHECK(iwmf::DiffPureSettings::paper({.size = iwmf::Size{32, 32}}).strength == 0.1);
}

TEST_CASE("IWMF-Diff's single step is DDRM's") {
  constexpr double sigma = 0.1;
  const auto noise = [](const iwmf::NoiseAddress& address) { return std::sin(static_cast<double>(address.position)); };
  const auto image = support::random_image({5, 7, 3});
  auto noisy = image;
  for (std::size_t i = 0; i < noisy.size(); ++i) noisy.data()[i] += static_cast<float>(sigma * noise({0, 0, 0, i}));
  const iwmf::Ddrm ddrm(gaussian_network(), {.sigma = sigma, .timesteps = {iwmf::Schedule().first_timestep_with(0.2)}});
  const iwmf::IwmfDiff purify(gaussian_network(), {.lambda = 0, .sigma = sigma, .steps = 1, .draws = 1});
  CHECK(support::largest_difference(purify(image, {.noise = noise}),
                                    ddrm.restore(iwmf::Identity({5, 7, 3}), noisy, {.noise = noise})) < 1e-6);
}

TEST_CASE("a preset adds the same noise on any schedule") {
  const auto noise = [](const iwmf::Schedule& schedule) {
    const auto settings = iwmf::DiffPureSettings::balanced(schedule);
    return schedule.sigma(iwmf::purifying_timesteps(schedule, settings.strength.value_or(0), settings.steps).front());
  };
  CHECK(std::abs(noise(iwmf::Schedule::cosine()) - noise({})) < 0.005);
  CHECK(std::abs(noise(iwmf::Schedule::linear(100, 1e-3, 0.2)) - noise({})) < 0.04);
}

TEST_CASE("settings out of range are refused at construction") {
  const Network network = gaussian_network();
  CHECK_THROWS_WITH(iwmf::IwmfDiff(network, {.sigma = -0.1}), mentions("sigma"));
  CHECK_THROWS_WITH(iwmf::IwmfDiff(network, {.sigma = 2, .steps = 2}), mentions("use more steps"));
  CHECK_THROWS_WITH(iwmf::IwmfDiff(network, {.draws = 0}), mentions("draws"));
  CHECK_THROWS_WITH(iwmf::DiffPure(network, {.strength = 1.5}), mentions("strength"));
  CHECK_THROWS_WITH(iwmf::DiffPure(network, {.strength = 0.1, .steps = 101}), mentions("between 1 and 100"));
  CHECK_THROWS_WITH(iwmf::DdimPurifier(network, {.rounds = 0}), mentions("rounds"));
  CHECK_THROWS_WITH(iwmf::OneShot(network, {.sigma = 1000}), mentions("sigma"));
}
