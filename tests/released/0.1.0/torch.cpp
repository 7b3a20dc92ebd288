// The names that need LibTorch.

#include <iwmf/io/torch.hpp>

#include "checks.hpp"

TEST_CASE("the fields of LibTorch's options") {
  using namespace iwmf;
  for (const TorchOptions& s : {TorchOptions{"cpu", Precision::bfloat16, 5},
                                TorchOptions{.device = "cpu", .precision = Precision::bfloat16, .batch_pixels = 5}}) {
    CHECK((s.device == "cpu" && s.precision == Precision::bfloat16 && s.batch_pixels == 5));
  }
  CHECK((TorchOptions{}.device == "cuda" && TorchOptions{}.precision == Precision::float32));
  static_assert(Precision::float16 != Precision::bfloat16);
}

TEST_CASE("a stored U-Net on LibTorch") {
  static_assert(std::same_as<decltype(iwmf::builtin_torch_network()), iwmf::Unet>);
  static_assert(requires {
    iwmf::builtin_torch_network({.device = "cpu"});
    iwmf::load_torch_unet("a");
    iwmf::load_torch_unet("a", {}, {.any_size = true});
  });
  iwmf::Context context;
  iwmf::Prediction<float> prediction;
  iwmf::load_torch_unet(released::stored("unet"), {.device = "cpu"})
      .predict(released::pictures(), 50, prediction, context);
  released::check_as_released("unet", prediction.noise);
}
