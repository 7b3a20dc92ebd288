// bench_scaling PURIFY FACE [MEGAPIXELS FACES]
// How the command's time and memory grow with pixels, files and threads.

#include <future>
#include <iomanip>
#include <iostream>
#include <iwmf/core/resize.hpp>
#include <iwmf/io/image.hpp>

#include "purify/process.hpp"
#include "timing.hpp"

namespace {

using iwmf::detail::join;

struct Cost {
  double seconds = std::numeric_limits<double>::infinity();
  double megabytes = 0;
};

/// The times that two threads finish a fixed amount of arithmetic faster than one.
double plain_loop_speedup() {
  const auto spin = [] {
    volatile std::uint64_t state = 1;
    for (int i = 0; i < 200'000'000; ++i) state = state * 6'364'136'223'846'793'005U + 1;
  };
  const double one = bench::median_seconds(spin);
  return 2 * one / bench::median_seconds([&] {
           const std::future<void> other = std::async(std::launch::async, spin);
           spin();
         });
}

class Scaling {
 public:
  Scaling(const char* purify, const char* face) : purify_(samples::fs::absolute(purify)), face_(face) {}

  void pixels(double megapixels) {
    const Cost small = measure(save_photo("small.jpg", megapixels / 10), 3);
    const Cost large = measure(save_photo("large.jpg", megapixels), 2);
    show(join("a photo of ", megapixels / 10, " megapixels"), small);
    show(join("a photo of ", megapixels, " megapixels"), large);
    show("time for ten times the pixels", large.seconds / small.seconds);
  }

  void files(int faces) {
    const Cost few = measure(save_faces("few", faces / 10), 3, 2);
    const Cost many = measure(save_faces("many", faces), 2, 2);
    const Cost serial = measure("many", 2, 1);
    show(join(faces / 10, " faces, two threads"), few);
    show(join(faces, " faces, two threads"), many);
    show(join(faces, " faces, one thread"), serial);
    show("time for ten times the files", many.seconds / few.seconds);
    show("speed-up of the faces on two threads", serial.seconds / many.seconds);
    show("speed-up of a plain loop on two threads", plain_loop_speedup());
  }

  void refusal() {
    samples::fs::resize_file(folder_.save("huge.ppm", "P6 20000 15000 255\n"), 900'000'019);
    show("refusing a file of 300 megapixels", measure("huge.ppm", 1, 0, 1));
  }

 private:
  /// The whole command with its defaults: the least time of several runs, and the most memory.
  [[nodiscard]] Cost measure(const std::string& input, int runs, int threads = 0, int status = 0) const {
    Cost cost;
    for (int run = 0; run < runs; ++run) {
      samples::fs::remove_all(folder_ / "out");
      samples::Ended ended;
      const samples::Arguments command{purify_, input, "-o", "out/", "--threads", std::to_string(threads)};
      const double seconds = bench::seconds_of([&] { ended = samples::Process(command, folder_.path()).wait(); });
      if (ended.status != status) throw std::runtime_error(join("purify ended with ", ended.status, ": ", ended.err));
      cost = {std::min(cost.seconds, seconds), std::max(cost.megabytes, ended.peak_megabytes)};
    }
    return cost;
  }

  [[nodiscard]] std::string save_photo(const std::string& name, double megapixels) const {
    const auto height = static_cast<std::size_t>(std::lround(std::sqrt(megapixels * 1e6 * 3 / 4)));
    iwmf::write_image(folder_ / name, iwmf::resize(iwmf::read_image(face_), {height, height * 4 / 3}));
    return name;
  }

  [[nodiscard]] std::string save_faces(const std::string& name, int count) const {
    for (int i = 0; i < count; ++i) folder_.save(join(name, '/', i, ".png"), samples::load(face_));
    return name;
  }

  static void show(const std::string& job, const Cost& cost) {
    std::cout << job << ": " << cost.seconds << " s, " << cost.megabytes << " MB" << std::endl;
  }

  static void show(const char* figure, double value) { std::cout << figure << ": " << value << std::endl; }

  samples::TempFolder folder_;
  std::string purify_, face_;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3 && argc != 5) {
    std::cerr << "usage: bench_scaling PURIFY FACE [MEGAPIXELS FACES]\n";
    return 2;
  }
  std::cout << std::fixed << std::setprecision(2);
  Scaling scaling(argv[1], argv[2]);
  scaling.refusal();
  scaling.files(argc == 5 ? std::stoi(argv[4]) : 400);
  scaling.pixels(argc == 5 ? std::stod(argv[3]) : 12);
}
