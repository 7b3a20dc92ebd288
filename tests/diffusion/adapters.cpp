#include <iwmf/diffusion/adapters.hpp>
#include <iwmf/diffusion/ddim.hpp>
#include <iwmf/diffusion/ddrm.hpp>
#include <iwmf/diffusion/degradations.hpp>
#include <iwmf/diffusion/reverse_sde.hpp>
#include <support/catch.hpp>
#include <support/gaussian.hpp>
#include <support/values.hpp>

TEST_CASE("networks that predict the clean image, the velocity or the score sample alike") {
  using enum iwmf::PredictionType;
  const support::GaussianNetwork<> data;
  const auto type = GENERATE(as<iwmf::PredictionType>(), noise, clean, velocity, score);
  const auto function = [&](iwmf::Batch<double> x, int t) {
    const double a = data.levels.alpha_bar(t);
    for (double& value : x.storage()) {
      const double gradient = -(value - std::sqrt(a) * data.mean) / (a * data.variance + 1 - a);
      const double estimate = (value + (1 - a) * gradient) / std::sqrt(a);  // Tweedie's formula
      const double epsilon = -std::sqrt(1 - a) * gradient;
      const double speed = std::sqrt(a) * epsilon - std::sqrt(1 - a) * estimate;
      value = type == noise ? epsilon : type == clean ? estimate : type == velocity ? speed : gradient;
    }
    return x;
  };
  const auto sample = [](const auto& network) { return iwmf::Ddim(network).sample(2, {3, 4, 1}, {.seed = 1}); };
  const auto expected = sample(data);
  CHECK(support::largest_difference(sample(iwmf::make_network<double>(function, {.prediction = type})), expected) <
        1e-9);
  CHECK(support::largest_difference(
            sample(iwmf::AnyNetwork(iwmf::ConvertedNetwork(iwmf::make_network<double>(function), type))), expected) <
        1e-9);
}

TEST_CASE("every sampler runs the steps asked, reports each, and stops when told") {
  const support::GaussianNetwork<> data;
  const iwmf::Shape shape{2, 3, 1};
  const auto check = [](const std::function<void(const iwmf::RunOptions&)>& run) {
    std::vector<std::size_t> done;
    const auto record = [&](const iwmf::Progress& progress) {
      CHECK(progress.total == 53);
      done.push_back(progress.done);
    };
    run({.on_step = record});
    CHECK(done.size() == 53);
    CHECK(done.back() == 53);
    done.clear();
    CHECK_THROWS_AS(run({.on_step = record, .stop = [&] { return done.size() == 3; }}), iwmf::Stopped);
    CHECK(done == std::vector<std::size_t>{1, 2, 3});
  };
  check([&](const auto& options) { std::ignore = iwmf::Ddpm(data, {.steps = 53}).sample(1, shape, options); });
  check([&](const auto& options) { std::ignore = iwmf::Ddim(data, {.steps = 53}).sample(1, shape, options); });
  check([&](const auto& options) { std::ignore = iwmf::ReverseSde(data, {.steps = 53}).sample(1, shape, options); });
  check([&](const auto& options) {
    std::ignore = iwmf::Ddrm(data, {.steps = 53, .eta_b = 0.5})
                      .restore(iwmf::Identity(shape), support::random_image(shape), options);
  });
}

TEST_CASE("with no noise, DDRM's restoration agrees with the measurement in [0, 1] units") {
  const iwmf::Shape shape{6, 4, 3};
  const auto h = iwmf::blur(shape, {0.1, 0.8, 0.1}, {0.2, 0.7, 0.1});
  const auto x = support::random_image<double>(shape, 1, 0.2, 0.8);
  const auto restored = iwmf::Ddrm(support::GaussianNetwork<>()).restore(h, iwmf::degrade(h, x), {.seed = 1});
  CHECK(support::largest_difference(restored, x) < 0.025);  // timestep 0 holds noise of 0.005
}
