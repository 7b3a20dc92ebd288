#include "units.hpp"

Defence make_natively() { return Defence{iwmf::builtin_network()}; }

iwmf::Image<float> run_natively(const Defence& defence, const iwmf::Image<float>& image) {
  return defence(image, {.seed = 1});
}
