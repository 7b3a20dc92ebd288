#include <iwmf/diffusion/adapters.hpp>
#include <iwmf/diffusion/ddim.hpp>
#include <iwmf/diffusion/ddrm.hpp>
#include <iwmf/diffusion/degradations.hpp>
#include <iwmf/diffusion/reverse_sde.hpp>
#include <support/catch.hpp>
#include <support/gaussian.hpp>
#include <support/values.hpp>

TEST_CASE("bad steps, timesteps and betas are named") {
  const support::GaussianNetwork<> data;
  CHECK_THROWS_WITH(iwmf::Ddpm(data, {.steps = 0}), mentions("steps must be between 1 and 1000, but is 0"));
  CHECK_THROWS_WITH(iwmf::Ddim(data, {.steps = 1001}), mentions("but is 1001"));
  CHECK_THROWS_WITH(iwmf::Ddrm(data, {.steps = 0}), mentions("steps"));
  CHECK_THROWS_WITH(iwmf::ReverseSde(data, {.steps = 0}), mentions("steps"));
  CHECK_THROWS_WITH(iwmf::ReverseSde(data, {.strength = 0}), mentions("strength"));
  CHECK_THROWS_WITH(iwmf::Ddim(data, {.timesteps = {1000, 0}}), mentions("timestep 1000 is outside"));
  CHECK_THROWS_WITH(iwmf::Ddpm(data, {.timesteps = {5, -1}}), mentions("timestep -1 is outside"));
  CHECK_THROWS_WITH(iwmf::Ddpm(data, {.timesteps = {5, 5}}), mentions("must descend"));
  CHECK_THROWS_WITH(iwmf::Ddim(data, {.eta = -1}), mentions("eta"));
  CHECK_THROWS_WITH(iwmf::Schedule({0.1, 1.0}), mentions("the one at timestep 1 is 1"));
  CHECK_THROWS_WITH(iwmf::Schedule::linear(10, 0), mentions("inside (0, 1)"));
  CHECK_THROWS_WITH(iwmf::Schedule(std::vector<double>{}), mentions("number of betas"));
}

TEST_CASE("bad masks, measurements and operators are named") {
  const iwmf::Shape shape{4, 6, 3};
  CHECK_THROWS_WITH(iwmf::Inpainting(shape, support::flat_image(shape, 255)), mentions("binary, 0 or 1, but is 255"));
  CHECK_THROWS_WITH(iwmf::Inpainting(shape, support::flat_image({6, 4, 1}, 1)), mentions("the mask is 6 x 4 x 1"));
  CHECK_THROWS_WITH(iwmf::block_downscale(shape, 4), mentions("does not divide"));
  CHECK_THROWS_WITH(iwmf::blur(shape, {0.5, 0.5}, {1}), mentions("odd length"));
  CHECK_THROWS_WITH(iwmf::WalshHadamard(shape, 0.5), mentions("powers of two"));
  const iwmf::Ddrm ddrm{support::GaussianNetwork<>()};
  CHECK_THROWS_WITH(ddrm.restore(iwmf::greyscale(shape), support::random_image(shape)),
                    mentions("the measurement is 4 x 6 x 3, but the degradation's is 4 x 6 x 1"));
  CHECK_THROWS_WITH(ddrm.restore(iwmf::Identity(shape), support::flat_image(shape, std::nan(""))), mentions("NaN"));
}

TEST_CASE("a network that returns the wrong thing is named") {
  const auto sample = [](const iwmf::Batch<double>& output, iwmf::Variance variance = iwmf::Variance::fixed_small) {
    const auto network = iwmf::make_network<double>([&](const iwmf::Batch<double>&, int) { return output; });
    return iwmf::Ddpm(network, {.steps = 2, .variance = variance}).sample(1, {2, 3, 1});
  };
  CHECK_THROWS_WITH(sample(support::random_batch<double>(1, {1, 2, 3})),
                    mentions("of shape 1 x 1 x 2 x 3 for an input of 1 x 2 x 3 x 1"));
  auto output = support::random_batch<double>(1, {2, 3, 1});
  CHECK_THROWS_WITH(sample(output, iwmf::Variance::learned_range), mentions("does not predict one"));
  output.data()[5] = std::nan("");
  CHECK_THROWS_WITH(sample(output), mentions("NaN or an infinity at timestep 500"));
}

TEST_CASE("an operator's bad argument is a bad setting") {
  const iwmf::Shape shape{4, 6, 3};
  const auto bad_setting = Catch::Matchers::Predicate<iwmf::Error>(
      [](const iwmf::Error& error) { return error.kind() == iwmf::ErrorKind::bad_setting; });
  CHECK_THROWS_MATCHES(iwmf::Inpainting(shape, support::flat_image(shape, 255)), iwmf::Error, bad_setting);
  CHECK_THROWS_MATCHES(iwmf::WalshHadamard(shape, 0.5), iwmf::Error, bad_setting);
  CHECK_THROWS_MATCHES(iwmf::block_downscale(shape, 4), iwmf::Error, bad_setting);
  CHECK_THROWS_MATCHES(iwmf::blur(shape, {0.5, 0.5}, {1}), iwmf::Error, bad_setting);
}
