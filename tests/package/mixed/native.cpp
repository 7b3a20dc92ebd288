#include "units.hpp"

// The user's own stb, with its code, after the library's copy.
#ifndef __clang_analyzer__  // it is not ours to lint
#define STB_IMAGE_STATIC
#define STB_IMAGE_IMPLEMENTATION
#include <stb/stb_image.h>
#endif

Defence make_natively() { return Defence{iwmf::builtin_network()}; }

iwmf::Image<float> run_natively(const Defence& defence, const iwmf::Image<float>& image) {
  return defence(image, {.seed = 1});
}
