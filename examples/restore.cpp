// Restores a photo with DDRM. Each row of the picture has a degraded image on the left, and its restoration.
//
//     restore photo.png picture.png

#include <iostream>
#include <iwmf/diffusion/degradations.hpp>
#include <iwmf/io/image.hpp>
#include <iwmf/iwmf.hpp>
#include <random>

using Image = iwmf::Image<float>;

double psnr(const Image& a, const Image& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += std::pow(a.data()[i] - b.data()[i], 2);
  return -10 * std::log10(sum / static_cast<double>(a.size()));
}

int main(int argc, char** argv) try {
  if (argc != 3) throw iwmf::Error("usage: restore PHOTO PICTURE");
  const Image photo = iwmf::read_image(argv[1]);
  const iwmf::Shape shape = photo.shape();
  std::mt19937 engine(1);
  std::vector<float> picture;
  bool improved = true;

  const auto restore = [&](const char* task, const auto& h, float sigma) {
    Image degraded = iwmf::degrade(h, photo);
    std::normal_distribution<float> normal;
    for (float& value : degraded.storage()) value += sigma * normal(engine);

    const Image restored = iwmf::Ddrm(iwmf::builtin_network(), {.sigma = sigma}).restore(h, degraded, {.seed = 1});

    for (float& value : degraded.storage()) value = std::clamp(value, 0.0F, 1.0F);
    for (std::size_t y = 0; y < shape[0]; ++y) {
      std::copy_n(&degraded(y, 0, 0), shape[1] * shape[2], std::back_inserter(picture));
      std::copy_n(&restored(y, 0, 0), shape[1] * shape[2], std::back_inserter(picture));
    }
    std::cout << task << ": from " << psnr(degraded, photo) << " dB to " << psnr(restored, photo) << " dB\n";
    improved = improved && psnr(restored, photo) > psnr(degraded, photo);
  };

  auto mask = Image::from_shape({shape[0], shape[1], 1});
  for (float& kept : mask.storage()) kept = static_cast<float>(engine() % 2);
  restore("Denoising", iwmf::Identity(shape), 0.1F);
  restore("Deblurring", iwmf::blur(shape, iwmf::gaussian_kernel(1.5), iwmf::gaussian_kernel(1.5)), 0.02F);
  restore("Inpainting", iwmf::Inpainting(shape, mask), 0);

  auto sheet = Image::from_shape({3 * shape[0], 2 * shape[1], shape[2]});
  std::copy(picture.begin(), picture.end(), sheet.data());
  iwmf::write_image(argv[2], sheet);
  return improved ? 0 : 1;
} catch (const iwmf::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
