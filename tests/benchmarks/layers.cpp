// Profiles one network call by kind of layer. The last line is JSON, for speed.py.
//
//     bench_layers MODEL INSTRUCTION_SET BATCH SIDE [THREADS]

#include <cstdio>
#include <iostream>
#include <iwmf/networks/cpu/backend.hpp>
#include <support/values.hpp>

#include "fma_peak.hpp"
#include "models.hpp"

namespace {

namespace cpu = iwmf::detail::cpu;
using iwmf::detail::join;

struct Cost {
  double seconds = 0;
  double flops = 0;  ///< Those that the matrix products really run, which Winograd makes far fewer.
};

std::atomic<std::size_t> multiplications;
void (*real_multiply)(const cpu::MultiplyJob&);

void counting_multiply(const cpu::MultiplyJob& job) {
  multiplications += job.row_count * job.depth * job.width;
  real_multiply(job);
}

struct ProfiledBackend : cpu::Backend {
  using cpu::Backend::Backend;

  struct Pass : cpu::Pass {
    using cpu::Pass::Pass;
    std::map<std::string, Cost> costs;

    Tensor convolve(const Conv& conv, const In& input, const iwmf::detail::Output<Tensor>& output) {
      const std::string name =
          join(conv.kernel, 'x', conv.kernel, ' ', conv.depth, " to ", conv.out, " at ", input.tensor->height,
               input.upsample     ? " up"
               : conv.stride == 2 ? " down"
                                  : "",
               ", tile ", conv.tile);
      return measure(name, [&] { return cpu::Pass::convolve(conv, input, output); });
    }

    Tensor attend(const Tensor& fused, std::size_t heads, const Tensor* plain) {
      return measure(join("attention at ", fused.height), [&] { return cpu::Pass::attend(fused, heads, plain); });
    }

    template <class Operation>
    Tensor measure(const std::string& name, const Operation& operation) {
      Tensor result;
      costs[name].seconds += bench::seconds_of([&] { result = operation(); });
      costs[name].flops += 2 * static_cast<double>(multiplications.exchange(0));
      return result;
    }
  };
};

}  // namespace

int main(int argc, char** argv) {
  if (argc < 5) throw iwmf::Error("usage: bench_layers MODEL INSTRUCTION_SET BATCH SIDE [THREADS]");
  const iwmf::InstructionSet set = bench::instruction_set_named(argv[2]);
  const ProfiledBackend backend(cpu::kernels_for(set), 0);
  std::vector<float> time;
  std::size_t patch = 1;
  const auto model = bench::build_model(argv[1], [&](const auto& config, const auto& reader) {
    time = iwmf::detail::timestep_features(config, 50);
    patch = config.patch;
    return iwmf::detail::UnetModel(config, reader, backend);
  });
  const std::size_t side = std::stoul(argv[4]);
  const auto x = iwmf::detail::folded(support::random_batch(std::stoul(argv[3]), {side, side, 3}), patch);
  iwmf::Context context(argc > 5 ? std::stoul(argv[5]) : 0);
  const auto profile = [&](const cpu::Kernels& kernels) {
    ProfiledBackend::Pass pass(kernels, context);
    model(pass, pass.from_values(x.data(), x.shape(0), iwmf::detail::image_shape(x)),
          pass.from_values(time.data(), 1, {1, 1, time.size()}));
    return pass.costs;
  };

  cpu::Kernels counting = backend.kernels();
  real_multiply = std::exchange(counting.multiply, counting_multiply);
  std::map<std::string, Cost> costs = profile(counting);
  std::map<std::string, std::vector<double>> times;
  bench::median_seconds([&] {
    for (const auto& [name, cost] : profile(backend.kernels())) times[name].push_back(cost.seconds);
  });
  for (auto& [name, cost] : costs) cost.seconds = bench::median(times[name]);

  Cost total;
  std::multimap<double, std::string, std::greater<>> slowest;
  for (const auto& [name, cost] : costs) {
    total = {total.seconds + cost.seconds, total.flops + cost.flops};
    slowest.emplace(cost.seconds, name);
  }
  for (const auto& [seconds, name] : slowest) {
    std::printf("%-36s %9.3f ms %5.1f%% %6.1f GFLOP/s\n", name.c_str(), 1e3 * seconds, 100 * seconds / total.seconds,
                costs[name].flops / seconds / 1e9);
  }
  std::cout << nlohmann::json{{"seconds", total.seconds},
                              {"flops", total.flops},
                              {"peak_flops", bench::peak_flops(set)}}
            << '\n';
}
