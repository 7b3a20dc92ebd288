// Draws new images from noise with DDIM, and writes them one above the other. The built-in network is a small
// denoiser, so expect patches of colour, not portraits: load_unet() opens networks that can draw.
//
//     sampling picture.png

#include <iostream>
#include <iwmf/io/image.hpp>
#include <iwmf/iwmf.hpp>

int main(int argc, char** argv) try {
  if (argc != 2) throw iwmf::Error("usage: sampling PICTURE");
  constexpr std::size_t count = 4;
  constexpr std::size_t side = 32;

  const iwmf::Ddim sampler(iwmf::builtin_network(), {.steps = 20});
  const auto report = [](const iwmf::Progress& progress) {
    std::cout << '\r' << progress.done << " of " << progress.total << std::flush;
  };
  const auto images = iwmf::to_image_range(sampler.sample(count, {side, side, 3}, {.seed = 1, .on_step = report}));

  auto sheet = iwmf::Image<float>::from_shape({count * side, side, 3});
  std::copy_n(images.data(), images.size(), sheet.data());
  iwmf::write_image(argv[1], sheet);

  double roughness = 0;
  for (std::size_t i = 3; i < sheet.size(); ++i) roughness += std::abs(sheet.data()[i] - sheet.data()[i - 3]);
  roughness /= static_cast<double>(sheet.size());
  std::cout << "\nNeighbouring pixels differ by " << roughness << "; in the noise they differed by about 0.4\n";
  return roughness < 0.15 ? 0 : 1;
} catch (const iwmf::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
