// The LibTorch backend against diffusers and the native one. IWMF_TEST_DEVICE may name a GPU.

#include <ATen/ops/empty.h>

#include <checkpoint/seeded.hpp>
#include <iwmf/io/torch.hpp>
#include <purifiers/family.hpp>

namespace {

std::string device() {
  const char* named = std::getenv("IWMF_TEST_DEVICE");
  return named != nullptr ? named : "cpu";
}

}  // namespace

TEST_CASE("networks of many shapes match diffusers") {
  const auto outputs = seeded::read_references(IWMF_TEST_DATA "/checkpoints/networks/outputs.safetensors");
  const auto cases = seeded::checkpoint::read_json_file(IWMF_TEST_DATA "/checkpoints/networks/cases.json");
  for (auto entry = cases.begin(); entry != cases.end(); ++entry) {
    CAPTURE(entry.key());
    const auto config = seeded::checkpoint::parse_unet_config(entry->at("config"));
    const iwmf::Unet network = iwmf::detail::make_torch_unet(config, seeded::weight, {device()});
    CHECK(seeded::error(network, outputs.at(entry.key()), entry->at("timestep").get<int>()) < 1e-3);
  }
}

TEST_CASE("every method gives the native image, and 16 bits come close") {
  const auto ours = diffusion_purifiers(iwmf::builtin_network());
  const auto theirs = diffusion_purifiers(iwmf::builtin_torch_network({device()}));
  const auto images = support::random_batch(2, {21, 18, 3});
  for (std::size_t i = 0; i < ours.size(); ++i) {
    CHECK(support::largest_difference(ours[i].batch(images, {.seed = 3}), theirs[i].batch(images, {.seed = 3})) < 1e-3);
  }
  for (const auto precision : {iwmf::Precision::bfloat16, iwmf::Precision::float16}) {
    const iwmf::IwmfDiff purify(iwmf::builtin_torch_network({device(), precision}));
    const double error = support::rms_difference(purify.batch(images, {.seed = 3}), ours[0].batch(images, {.seed = 3}));
    CHECK((error > 1e-6 && error < 1e-2));
  }
}

TEST_CASE("a checkpoint opens with its schedule and size, and a stopped call throws") {
  const auto network = iwmf::load_torch_unet(IWMF_TEST_DATA "/checkpoints/files/pipeline", {device()});
  CHECK(network.schedule().size() == 500);
  CHECK(network.info().size == iwmf::Size{8, 8});
  iwmf::Context stopped(1, [] { return true; });
  iwmf::Prediction<float> out;
  CHECK_THROWS_AS(network.predict(support::random_batch(1, {8, 8, 3}), 0, out, stopped), iwmf::Stopped);
}

TEST_CASE("a missing GPU and a full device are errors") {
  CHECK_THROWS_WITH(iwmf::builtin_torch_network({"cuda:99"}), mentions("there is no GPU cuda:99"));
  CHECK_THROWS_AS(iwmf::builtin_torch_network({"abacus"}), iwmf::Error);
  const auto too_much = [] { return at::empty({std::int64_t{1} << 50}, at::Device(device())); };
  CHECK_THROWS_WITH(iwmf::detail::aten::guarded(device(), too_much), mentions("ran out of memory"));
}
