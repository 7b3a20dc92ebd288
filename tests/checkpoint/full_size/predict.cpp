// predict MODEL INPUT OUTPUT TIMESTEP
// One call of a network at its own size, between files of raw floats. Prints what loading cost, as JSON.

#include <chrono>
#include <iostream>
#include <iwmf/io/checkpoint.hpp>

namespace {

/// getrusage() would count what the parent process held too.
double peak_megabytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") continue;
  double kibibytes = 0;
  if (!(status >> kibibytes)) throw std::runtime_error("the peak memory is known only on Linux");
  return kibibytes * 1024 / 1e6;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5) throw std::runtime_error("usage: predict MODEL INPUT OUTPUT TIMESTEP");
  const auto start = std::chrono::steady_clock::now();
  const iwmf::Unet network = iwmf::load_unet(argv[1]);
  const std::chrono::duration<double> loading = std::chrono::steady_clock::now() - start;

  const iwmf::Size size = network.info().size.value();
  auto x = iwmf::Batch<float>::from_shape({1, size.height, size.width, network.info().channels});
  iwmf::detail::checkpoint::Source(argv[2]).read_into(x.data(), 0, x.size() * sizeof(float));
  iwmf::Prediction<float> out;
  iwmf::Context context;
  network.predict(x, std::stoi(argv[4]), out, context);

  std::ofstream output(argv[3], std::ios::binary);
  for (const auto* part : {&out.noise, &out.variance}) {
    output.write(reinterpret_cast<const char*>(part->data()),
                 static_cast<std::streamsize>(part->size() * sizeof(float)));
  }
  std::cout << nlohmann::json{{"load_seconds", loading.count()}, {"peak_megabytes", peak_megabytes()}} << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
