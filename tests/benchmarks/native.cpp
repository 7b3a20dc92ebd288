// Our side of speed.py: times one piece of work on the images in INPUT, and prints JSON.
//
//     bench_native sets
//     bench_native network|iwmf|balanced|paper MODEL INSTRUCTION_SET float32|int16 INPUT.npy OUTPUT.npy

#include <iostream>
#include <iwmf/io/npy.hpp>
#include <iwmf/iwmf.hpp>

#include "models.hpp"
#include "timing.hpp"

namespace {

nlohmann::json measure(const std::string& work, const std::string& model, iwmf::InstructionSet set,
                       iwmf::Precision precision, const std::string& input, const std::string& output) {
  std::optional<iwmf::Unet> loaded;
  const double load_seconds = bench::seconds_of([&] {
    loaded = model == "builtin" || model == "student"
                 ? iwmf::builtin_network({.instruction_set = set, .precision = precision})
                 : iwmf::load_unet(model, {.instruction_set = set, .precision = precision});
    if (model == "student") loaded = loaded->student(iwmf::Student::balanced);
  });
  const iwmf::Unet network = loaded.value();
  const auto images = iwmf::read_npy(input);
  iwmf::Scratch scratch;
  iwmf::Context context(0, {}, &scratch);
  iwmf::Prediction<float> result;
  const iwmf::IwmfDiff pipeline(network,
                                work == "paper" ? iwmf::IwmfDiffSettings::paper() : iwmf::IwmfDiffSettings::balanced());
  const iwmf::Iwmf filter(iwmf::IwmfSettings::paper());
  const double seconds = bench::median_seconds(
      [&] {
        if (work == "network") {
          network.predict(images, 50, result, context);
        } else {
          result.noise = work == "iwmf" ? filter.batch(images, {.seed = 1})
                                        : pipeline.batch(images, {.seed = 1, .scratch = &scratch});
        }
      },
      0.5);
  iwmf::write_npy(output, result.noise);
  return {{"seconds", seconds}, {"load_seconds", load_seconds}, {"peak_megabytes", bench::peak_megabytes()}};
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 7) {
    const auto precision = std::string(argv[4]) == "int16" ? iwmf::Precision::int16 : iwmf::Precision::float32;
    std::cout << measure(argv[1], argv[2], bench::instruction_set_named(argv[3]), precision, argv[5], argv[6]) << '\n';
    return 0;
  }
  nlohmann::json sets;
  for (const iwmf::InstructionSet set : iwmf::available_instruction_sets()) sets.push_back(name_of(set));
  std::cout << sets << '\n';
}
