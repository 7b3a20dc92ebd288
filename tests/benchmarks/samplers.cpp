// A sampler's own work for each step at 256 x 256, noise included, as a share of one call of the built-in network.

#include <cstdio>
#include <iwmf/diffusion/degradations.hpp>
#include <iwmf/iwmf.hpp>
#include <support/values.hpp>

#include "timing.hpp"

namespace {

/// Does no work after its first call.
struct IdleNetwork {
  using Scalar = float;
  iwmf::Schedule usual;
  bool learned = false;

  [[nodiscard]] const iwmf::Schedule& schedule() const { return usual; }

  void predict(const iwmf::Batch<float>& x, int /*timestep*/, iwmf::Prediction<float>& out,
               iwmf::Context& /*context*/) const {
    if (out.noise.size() != x.size()) out.noise = x;
    if (learned && out.variance.size() != x.size()) out.variance = x;
  }
};

}  // namespace

int main() {
  constexpr int steps = 20;
  const iwmf::Shape shape{256, 256, 3};
  const auto image = support::random_image(shape);
  const auto batch = support::batch_of(image);
  iwmf::Context context;
  iwmf::Prediction<float> prediction;
  const auto call = [&] { iwmf::builtin_network().predict(batch, 50, prediction, context); };
  std::printf("| Sampler | ms a step | ms a call | Share |\n| --- | --- | --- | --- |\n");

  const auto report = [&](const char* name, const std::function<iwmf::Batch<float>()>& run) {
    // In turns, since a shared machine's speed drifts.
    std::vector<double> own;
    std::vector<double> calls;
    for (int turn = 0; turn < 15; ++turn) {
      own.push_back(bench::seconds_of(run) / steps);
      calls.push_back(bench::seconds_of(call));
    }
    const double share = 100 * bench::median(own) / bench::median(calls);
    std::printf("| %s | %.2f | %.0f | %.1f%% |\n", name, 1e3 * bench::median(own), 1e3 * bench::median(calls), share);
  };
  const IdleNetwork idle;
  report("DDPM", [&] { return iwmf::Ddpm(idle, {.steps = steps}).purify(batch); });
  report("DDPM, learned variance", [&] {
    return iwmf::Ddpm(IdleNetwork{{}, true}, {.steps = steps, .variance = iwmf::Variance::learned_range}).purify(batch);
  });
  report("DDIM, eta 1", [&] { return iwmf::Ddim(idle, {.steps = steps, .eta = 1}).purify(batch); });
  report("Reverse SDE", [&] { return iwmf::ReverseSde(idle, {.steps = steps}).purify(batch); });

  const iwmf::Ddrm ddrm(idle, {.sigma = 0.05, .steps = steps, .skip_dead_steps = false});
  const auto restore = [&](const char* name, const auto& h) {
    const auto y = support::batch_of(iwmf::degrade(h, image));
    report(name, [&] { return ddrm.sample(h, y); });
  };
  auto mask = support::random_image({256, 256, 1});
  for (float& value : mask.storage()) value = std::round(value);
  restore("DDRM, identity", iwmf::Identity(shape));
  restore("DDRM, inpainting", iwmf::Inpainting(shape, mask));
  restore("DDRM, block means", iwmf::block_downscale(shape, 4));
  restore("DDRM, colourisation", iwmf::greyscale(shape));
  restore("DDRM, Walsh-Hadamard", iwmf::WalshHadamard(shape, 0.25));
  restore("DDRM, bicubic", iwmf::bicubic_downscale(shape, 4));
  restore("DDRM, blur", iwmf::blur(shape, iwmf::gaussian_kernel(2), iwmf::gaussian_kernel(2)));
  std::printf("\nThe process peaked at %.0f MB.\n", bench::peak_megabytes());
}
