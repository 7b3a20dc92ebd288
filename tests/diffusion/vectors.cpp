// Every sampler against outputs that other programs computed.

#include <iwmf/diffusion/ddim.hpp>
#include <iwmf/diffusion/ddrm.hpp>
#include <iwmf/diffusion/degradations.hpp>
#include <iwmf/diffusion/reverse_sde.hpp>
#include <support/catch.hpp>
#include <support/vectors.hpp>

namespace {

template <class T>
void check_vector(const std::string& name, const iwmf::Batch<T>& result) {
  INFO(name);
  CHECK(support::largest_difference(result, support::read_vector(name)) < support::vector_tolerance);
}

template <class T, class Sampler>
void check_walk(const std::string& name, const Sampler& sampler) {
  check_vector(name, sampler.purify(support::batch_of(support::read_vector<T>("x")), support::recorded_noise()));
}

template <class T, class D>
void check_ddrm(const std::string& name, const D& h) {
  const auto y = support::batch_of(iwmf::degrade(h, support::read_vector<T>("x")));
  // The files' sigma is in the network's units.
  for (const auto& [suffix, sigma, eta_b] : {std::tuple{"_a", 0.3, 1.0}, {"_b", 0.1, 0.7}, {"_c", 0.0, 1.0}}) {
    const iwmf::Ddrm ddrm(support::VectorNetwork<T>{}, {.sigma = sigma / 2, .eta_b = eta_b});
    check_vector("ddrm_" + name + suffix, ddrm.sample(h, y, support::recorded_noise()));
  }
}

}  // namespace

TEMPLATE_TEST_CASE("DDPM and DDIM match diffusers", "", float, double) {
  const support::VectorNetwork<TestType> network;
  check_walk<TestType>("ddpm_small", iwmf::Ddpm(network, {.timesteps = iwmf::purifying_timesteps({}, 0.1)}));
  check_walk<TestType>("ddpm_large_clip",
                       iwmf::Ddpm(network, {.steps = 20, .variance = iwmf::Variance::fixed_large, .clip = true}));
  for (const auto& [name, eta] : {std::pair{"ddim_eta000", 0.0}, {"ddim_eta050", 0.5}, {"ddim_eta100", 1.0}}) {
    check_walk<TestType>(name, iwmf::Ddim(network, {.steps = 20, .eta = eta}));
  }
}

TEMPLATE_TEST_CASE("the reverse SDE and ODE match DiffPure's", "", float, double) {
  const support::VectorNetwork<TestType> network;
  check_walk<TestType>("diffpure_sde", iwmf::ReverseSde(network, {.strength = 0.1}));
  check_walk<TestType>("diffpure_ode", iwmf::ReverseSde(network, {.strength = 0.1, .ode = true}));
}

TEMPLATE_TEST_CASE("DDRM matches a dense SVD for every operator", "", float, double) {
  const iwmf::Shape shape{8, 8, 3};
  const std::vector kernel{0.25, 0.5, 0.25};
  check_ddrm<TestType>("identity", iwmf::Identity(shape));
  check_ddrm<TestType>("sr2", iwmf::block_downscale(shape, 2));
  check_ddrm<TestType>("grey", iwmf::greyscale(shape));
  check_ddrm<TestType>("inpaint", iwmf::Inpainting(shape, support::read_vector<double, 2>("inpaint_mask")));
  check_ddrm<TestType>("blur", iwmf::blur(shape, kernel, kernel, 0));
}

TEMPLATE_TEST_CASE("DDRM on the unit range matches the IWMF authors' code", "", float, double) {
  auto y = support::batch_of(support::read_vector<TestType>("x"));
  for (auto& value : y.storage()) value = (value + 1) / 2;
  const iwmf::Ddrm ddrm(support::VectorNetwork<TestType>{}, {.sigma = 0.15 / 2});
  check_vector("ddrm_unit_range", ddrm.sample(iwmf::Identity({8, 8, 3}), y, support::recorded_noise()));
}

TEST_CASE("skipping dead steps changes no bit") {
  const support::VectorNetwork<float> network;
  const iwmf::Shape shape{6, 5, 3};
  const auto y = support::random_batch(2, shape);
  const auto calls_saved = [&](const auto& h, iwmf::DdrmSettings settings) {
    std::size_t calls = 0;
    const iwmf::RunOptions options{.seed = 5, .on_step = [&](const iwmf::Progress&) { ++calls; }};
    const auto quick = iwmf::Ddrm(network, settings).sample(h, y, options);
    const std::size_t quick_calls = std::exchange(calls, 0);
    settings.skip_dead_steps = false;
    CHECK(support::largest_difference(quick, iwmf::Ddrm(network, settings).sample(h, y, options)) == 0);
    return calls - quick_calls;
  };
  CHECK(calls_saved(iwmf::Identity(shape), {.sigma = 0.075}) == 18);
  CHECK(calls_saved(iwmf::Identity(shape), {.sigma = 0.15}) == 17);
  CHECK(calls_saved(iwmf::Identity(shape), {.sigma = 0.15, .eta_b = 0.9}) == 0);
  CHECK(calls_saved(iwmf::blur(shape, {0.1, 0.8, 0.1}, {0.1, 0.8, 0.1}), {.sigma = 0.1}) > 10);
}
