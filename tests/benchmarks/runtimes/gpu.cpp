// Usage: gpu DEVICE CHECKPOINT FACES. The LibTorch backend against the native one, and its speed. gpu.py builds it.

#include <chrono>
#include <iostream>
#include <iwmf/io/checkpoint.hpp>
#include <iwmf/io/torch.hpp>
#include <iwmf/iwmf.hpp>

namespace {

iwmf::Batch<float> pictures(std::size_t count, std::size_t side) {
  auto batch = iwmf::Batch<float>::from_shape({count, side, side, 3});
  float angle = 0;
  for (float& value : batch.storage()) value = 0.5F + 0.4F * std::sin(angle = std::fmod(angle + 0.3F, 100.0F));
  return batch;
}

float difference(const iwmf::Unet& first, const iwmf::Unet& second, std::size_t side) {
  const auto purified = [&](const iwmf::Unet& network) {
    return iwmf::IwmfDiff(network).batch(pictures(2, side), {.seed = 1});
  };
  return xt::amax(xt::abs(purified(first) - purified(second)))();
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 4) throw iwmf::Error("usage: gpu DEVICE CHECKPOINT FACES");
  const std::string device = arguments[1], checkpoint = arguments[2];
  const auto faces = pictures(std::stoul(arguments[3]), 112);
  bool agrees = true;
  for (const auto& [name, precision] : {std::pair{"float32", iwmf::Precision::float32},
                                        {"bfloat16", iwmf::Precision::bfloat16},
                                        {"float16", iwmf::Precision::float16}}) {
    const iwmf::Unet network = iwmf::builtin_torch_network({device, precision});
    const float builtin = difference(network, iwmf::builtin_network(), 112);
    const float other =
        difference(iwmf::load_torch_unet(checkpoint, {device, precision}), iwmf::load_unet(checkpoint), 8);
    const float most = precision == iwmf::Precision::float32 ? 1e-3F : 0.1F;
    agrees = agrees && builtin < most && other < most;

    const iwmf::IwmfDiff purify(network);
    std::chrono::duration<double> time{};
    for (int turn = 0; turn < 2; ++turn) {  // the first chooses the kernels
      const auto start = std::chrono::steady_clock::now();
      std::ignore = purify.batch(faces);
      time = std::chrono::steady_clock::now() - start;
    }
    std::cout << name << " is off by " << builtin << " and " << other << ", at "
              << static_cast<double>(faces.shape(0)) / time.count() << " faces a second. ";
  }
  return agrees ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
