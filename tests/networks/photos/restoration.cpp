// DDRM with the built-in network against the pseudo-inverse, on photos that it has not seen.

#include <iostream>
#include <iwmf/diffusion/degradations.hpp>
#include <iwmf/io/image.hpp>
#include <iwmf/iwmf.hpp>
#include <set>
#include <support/catch.hpp>
#include <support/values.hpp>

namespace {

const iwmf::Shape photo_shape{224, 224, 3};

template <class D>
void check_restoration(const char* task, const D& h, double sigma) {
  constexpr unsigned count = 10;
  const std::set<std::filesystem::path> files(std::filesystem::directory_iterator(IWMF_PHOTOS), {});
  REQUIRE(files.size() >= count);
  const iwmf::Ddrm ddrm(iwmf::builtin_network(), {.sigma = sigma});
  double restored = 0;
  double inverted = 0;
  auto file = files.begin();
  for (unsigned i = 0; i < count; ++i, ++file) {
    const auto photo = iwmf::read_image(*file);
    auto y = iwmf::degrade(h, photo);
    std::mt19937 engine(i);
    std::normal_distribution<float> normal;
    for (float& value : y.storage()) value += static_cast<float>(sigma) * normal(engine);
    auto inverse = iwmf::pseudo_inverse(h, y);
    for (float& value : inverse.storage()) value = std::clamp(value, 0.0F, 1.0F);
    restored += support::psnr(ddrm.restore(h, y, {.seed = i}), photo) / count;
    inverted += support::psnr(inverse, photo) / count;
  }
  std::cout << task << ": DDRM " << restored << " dB, pseudo-inverse " << inverted << " dB\n";
  CHECK(restored > inverted);
}

}  // namespace

TEST_CASE("DDRM beats the pseudo-inverse") {
  check_restoration("denoising", iwmf::Identity(photo_shape), 0.1);
  check_restoration("noisy deblurring", iwmf::blur(photo_shape, iwmf::gaussian_kernel(1.5), iwmf::gaussian_kernel(1.5)),
                    0.05);
  auto mask = support::random_image({224, 224, 1});
  for (float& value : mask.storage()) value = std::round(value);
  check_restoration("inpainting of half the pixels", iwmf::Inpainting(photo_shape, mask), 0);
}
