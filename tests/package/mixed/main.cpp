#include <iostream>

#include "units.hpp"

// After the library's copy, and only the declarations.
#include <stb/stb_image.h>

static float largest_gap(const iwmf::Image<float>& first, const iwmf::Image<float>& second) {
  float gap = 0;
  for (std::size_t i = 0; i < first.size(); ++i) gap = std::max(gap, std::abs(first.data()[i] - second.data()[i]));
  return gap;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const iwmf::Image<float> image = iwmf::read_image(argv[1]);
  const Defence plain{iwmf::builtin_network()};
  const iwmf::Image<float> expected = plain(image, {.seed = 1});
  const float gap = std::max(largest_gap(expected, run_natively(plain, image)),
                             largest_gap(expected, make_natively()(image, {.seed = 1})));
  const bool separate = own_stb_is_separate(argv[1]) && stbi_is_hdr(argv[1]) == 0;
  std::cout << "the units differ by " << gap << "; the two copies of stb are " << (separate ? "" : "not ")
            << "separate\n";
  return gap < 1e-3F && separate ? 0 : 1;
}
