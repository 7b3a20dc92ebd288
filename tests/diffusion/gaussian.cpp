// With the exact score of a Gaussian, theory says what every sampler must return.

#include <iwmf/diffusion/adapters.hpp>
#include <iwmf/diffusion/ddim.hpp>
#include <iwmf/diffusion/ddrm.hpp>
#include <iwmf/diffusion/degradations.hpp>
#include <iwmf/diffusion/reverse_sde.hpp>
#include <support/catch.hpp>
#include <support/gaussian.hpp>
#include <support/values.hpp>

namespace {

const iwmf::Shape many_values{80, 100, 1};

/// Allows four standard errors, and a share of the variance for the steps' bias.
void check_moments(const iwmf::Batch<double>& values, double mean, double variance, double bias = 0.02) {
  const auto count = static_cast<double>(values.size());
  CHECK(std::abs(support::mean(values) - mean) < 4 * std::sqrt(variance / count));
  CHECK(std::abs(support::variance(values) / variance - 1) < 4 * std::sqrt(2 / count) + bias);
}

/// The exact moments of a sampler that is linear in its input and its draws: each draw's weight is its response.
template <class Sampler>
std::pair<double, double> exact_moments(const Sampler& sampler, double input) {
  const std::size_t draws = sampler.timesteps().size() + 1;
  const auto result =
      sampler.purify(support::random_batch<double>(1, {1, draws + 1, 1}, 0, input, input),
                     {.noise = [](const iwmf::NoiseAddress& at) { return at.position == at.step ? 1.0 : 0.0; }});
  const double mean = result.data()[draws];
  double variance = 0;
  for (const double value : result.storage()) variance += (value - mean) * (value - mean);
  return {mean, variance};
}

/// The moments of the data, given one value of it that was noised to timestep t.
std::pair<double, double> purified_moments(const support::GaussianNetwork<>& data, int t, double input) {
  const double noise = std::pow(data.levels.sigma(t), 2);
  const double gain = data.variance / (data.variance + noise);
  return {data.mean + gain * (input - data.mean), gain * gain * noise + gain * noise};
}

}  // namespace

TEST_CASE("every sampler draws from the data's distribution") {
  const support::GaussianNetwork<> data{
      .levels = GENERATE(iwmf::Schedule::linear(400, 2.5e-4, 0.05), iwmf::Schedule::cosine(400))};
  const auto check = [&](const auto& sampler) {
    check_moments(sampler.sample(1, many_values, {.seed = 1}), data.mean, data.variance, 0.04);
  };
  check(iwmf::Ddpm(data));
  check(iwmf::Ddpm(data, {.variance = iwmf::Variance::fixed_large}));
  check(iwmf::Ddim(data, {.steps = 400}));
  check(iwmf::Ddim(data, {.steps = 400, .eta = 0.5}));
  check(iwmf::ReverseSde(data, {.strength = 0.98}));
  check(iwmf::ReverseSde(data, {.strength = 0.98, .ode = true}));
}

TEST_CASE("purifying draws from the posterior, and the deterministic samplers keep the quantile") {
  const support::GaussianNetwork<> data;
  const auto timesteps = iwmf::purifying_timesteps(data.levels, 0.2);
  const auto check = [](const auto& sampler, std::pair<double, double> expected) {
    const auto [mean, variance] = exact_moments(sampler, 0.9);
    CHECK(std::abs(mean - expected.first) < 0.005);
    CHECK(std::abs(variance / expected.second - 1) < 0.02);
  };
  const auto posterior = purified_moments(data, 199, 0.9);
  check(iwmf::Ddpm(data, {.timesteps = timesteps}), posterior);
  check(iwmf::Ddim(data, {.timesteps = timesteps, .eta = 1}), posterior);
  check(iwmf::ReverseSde(data, {.strength = 0.2}), posterior);

  const double noise = std::pow(data.levels.sigma(199), 2);
  const double shrink = std::sqrt(data.variance / (data.variance + noise));
  const std::pair flow{data.mean + shrink * (0.9 - data.mean), shrink * shrink * noise};
  check(iwmf::Ddim(data, {.timesteps = timesteps}), flow);
  check(iwmf::ReverseSde(data, {.strength = 0.2, .ode = true}), flow);
}

TEST_CASE("the SDE solver's error halves with its step") {
  // A fine schedule, so that the network's own rounding of time is far below the solver's error.
  const support::GaussianNetwork<> data{.levels = iwmf::Schedule::linear(100'000, 1e-6, 2e-4)};
  const auto [mean, variance] = purified_moments(data, 29'999, 0.9);
  std::vector<std::pair<double, double>> errors;
  for (const int steps : {20, 40, 80, 160}) {
    const auto got = exact_moments(iwmf::ReverseSde(data, {.strength = 0.3, .steps = steps}), 0.9);
    errors.emplace_back(got.first - mean, got.second - variance);
  }
  for (std::size_t i = 1; i < errors.size(); ++i) {
    CHECK(std::abs(std::log2(errors[i - 1].first / errors[i].first) - 1) < 0.15);
    CHECK(std::abs(std::log2(errors[i - 1].second / errors[i].second) - 1) < 0.15);
  }
}

TEST_CASE("DDRM has the moments that its recursion gives for a Gaussian") {
  const support::GaussianNetwork<> data;
  const double y = 0.7;
  const double r = 0.3;
  const double eta = 0.85;
  const iwmf::Ddrm ddrm(data, {.sigma = r / 2});
  const bool seen = GENERATE(true, false);
  // The state is normal at every step, and the clean estimate shrinks it towards the data's mean.
  double mean = 0;
  double variance = 0;
  double previous = 0;
  for (const int t : ddrm.timesteps()) {
    const double sigma = data.levels.sigma(t);
    const double kept = std::sqrt(1 - eta * eta) * sigma;
    if (seen && sigma >= r) {
      std::tie(mean, variance) = std::pair(y, sigma * sigma - r * r);
    } else if (previous == 0) {
      variance = sigma * sigma;
    } else {
      const double gain = data.variance / (data.variance + previous * previous);
      const double estimate = data.mean + gain * (mean - data.mean);
      const double slope = seen ? (1 - kept / r) * gain : gain + kept * (1 - gain) / previous;
      mean = estimate + kept * (seen ? (y - estimate) / r : (mean - estimate) / previous);
      variance = slope * slope * variance + eta * eta * sigma * sigma;
    }
    previous = sigma;
  }
  const double gain = data.variance / (data.variance + previous * previous);
  const iwmf::Inpainting h(many_values, support::flat_image(many_values, seen ? 1 : 0));
  check_moments(ddrm.sample(h, support::random_batch<double>(1, many_values, 0, y, y), {.seed = 2}),
                data.mean + gain * (mean - data.mean), gain * gain * variance, 0);
}

TEST_CASE("DDRM's own noise, drawn in spectral coordinates, acts like noise given in pixels") {
  const iwmf::Ddrm ddrm(support::GaussianNetwork<>{}, {.sigma = 0.05, .steps = 10});
  const auto h = iwmf::block_downscale(many_values, 2);
  const auto y = support::random_batch<double>(1, h.measurement_shape(), 0, 0.7, 0.7);
  const auto in_pixels = [](const iwmf::NoiseAddress& address) {
    double value = 0;
    iwmf::detail::RandomStream(1, 2, 3).normals<double>(address.step, address.position, {&value, 1});
    return value;
  };
  const auto given = ddrm.sample(h, y, {.noise = in_pixels});
  check_moments(ddrm.sample(h, y, {.seed = 2}), support::mean(given), support::variance(given), 0.03);
}

TEST_CASE("a learned variance runs from the small one to the large one, in log space") {
  const auto learned = [](double choice) {
    const auto predict = [choice](const iwmf::Batch<double>& x, int t) {
      iwmf::Prediction<double> out{{}, x};
      iwmf::Context context;
      support::GaussianNetwork<>().predict(x, t, out, context);
      out.variance.fill(choice);
      return out;
    };
    const auto network = iwmf::make_network<double>(predict, {.info = {.variance = iwmf::Variance::learned_range}});
    return iwmf::Ddpm(network, {.timesteps = {300, 100}});
  };
  const auto fixed = [](iwmf::Variance variance) {
    return iwmf::Ddpm(support::GaussianNetwork<>(), {.timesteps = {300, 100}, .variance = variance});
  };
  const auto response = [](const auto& sampler) {
    const auto x = support::random_batch<double>(1, {1, 2, 1}, 0, 0, 0);
    const auto out = sampler.purify(
        x, {.noise = [](const iwmf::NoiseAddress& at) { return at.step == 1 && at.position == 1 ? 1.0 : 0.0; }});
    return out.data()[1] - out.data()[0];
  };
  const double small = response(fixed(iwmf::Variance::fixed_small));
  const double large = response(fixed(iwmf::Variance::fixed_large));
  CHECK(large > 1.5 * small);
  CHECK(std::abs(response(learned(-1)) - small) < 1e-12);
  CHECK(std::abs(response(learned(1)) - large) < 1e-12);
  CHECK(std::abs(response(learned(0)) - std::sqrt(small * large)) < 1e-12);
}
