// A face matcher behind a guard.
//
//     guard MATCHER.onnx PEOPLE ENROLLED.png PRESENTED.png...
//
// PEOPLE/enrolled and PEOPLE/genuine hold two clean photos of each of 30 people or more, under the same names.
// The matcher takes aligned faces with ImageNet's normalisation, as MobileFaceNet does.

#include <iostream>
#include <iwmf/guard/guard.hpp>
#include <iwmf/io/guarded_onnx.hpp>
#include <iwmf/io/image.hpp>
#include <iwmf/iwmf.hpp>

int main(int argc, char** argv) try {
  if (argc < 5) throw iwmf::Error("usage: guard MATCHER.onnx PEOPLE ENROLLED PRESENTED...");
  const iwmf::OnnxModel matcher(argv[1], {.mean = {0.485F, 0.456F, 0.406F}, .std = {0.229F, 0.224F, 0.225F}});

  const std::filesystem::path people = argv[2];
  std::vector<iwmf::Image<float>> enrolled, genuine;
  for (const auto& file : std::filesystem::directory_iterator(people / "enrolled")) {
    enrolled.push_back(iwmf::read_image(file.path()));
    genuine.push_back(iwmf::read_image(people / "genuine" / file.path().filename()));
  }
  const iwmf::Guard guard = iwmf::Guard(matcher, iwmf::IwmfDiff(iwmf::builtin_network()))
                                .calibrated(enrolled, genuine, {.false_accepts = 1e-3, .false_alarms = 0.01});
  const iwmf::Rate cost = guard.calibration().verification->genuine_rejected;
  std::cout.precision(2);
  std::cout << "Genuine photos rejected: " << 100 * cost.value << "% (" << 100 * cost.low << " to " << 100 * cost.high
            << ")\n";

  const std::vector<float> owner = guard.enrol(iwmf::read_image(argv[3]));
  for (int i = 4; i < argc; ++i) {
    const iwmf::Verdict verdict = guard.verify(iwmf::read_image(argv[i]), owner);
    std::cout << argv[i] << ": " << (verdict.accepted ? "accepted" : "rejected: " + verdict.reason()) << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
