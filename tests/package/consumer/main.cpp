// consumer INPUT OUTPUT: the README's first example, and a check that its result is near the input but not the same.

#include <cmath>
#include <iostream>
#include <iwmf/io/image.hpp>
#include <iwmf/iwmf.hpp>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const iwmf::IwmfDiff purify{iwmf::builtin_network()};
  iwmf::write_image(argv[2], purify(iwmf::read_image(argv[1])));

  const auto before = iwmf::read_image(argv[1]);
  const auto after = iwmf::read_image(argv[2]);
  if (before.shape() != after.shape()) return 1;
  double change = 0;
  for (std::size_t i = 0; i < before.size(); ++i) change += std::abs(before.data()[i] - after.data()[i]);
  change /= static_cast<double>(before.size());
  std::cout << "purified, with a mean change of " << change << '\n';
  return change > 0.002 && change < 0.1 ? 0 : 1;
}
