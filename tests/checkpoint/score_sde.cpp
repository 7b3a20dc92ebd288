// Score SDE's DDPM++, against fixtures/ddpm_plus_plus.py.

#include <checkpoint/files.hpp>

using namespace files;

namespace {
const fs::path score_sde_folder = IWMF_TEST_DATA "/checkpoints/score_sde";
const fs::path score_sde_file = score_sde_folder / "checkpoint_8.pth";
}  // namespace

TEST_CASE("a Score SDE checkpoint gives the moving average from its bare list") {
  const auto expected = seeded::read_references(score_sde_folder / "outputs.safetensors").at("tiny");
  CHECK(seeded::error(iwmf::load_unet(score_sde_file), expected) < 1e-3);
  CHECK(seeded::error(iwmf::load_unet(score_sde_file, {.prefix = "model"}), expected) > 1);
}

TEST_CASE("DDPM++ has the noise of the continuous SDE") {
  const iwmf::Schedule schedule = iwmf::load_unet(score_sde_file).schedule();
  // sigma^2 = exp(0.1 t + 9.95 t^2) - 1, at t = 0.1 and 1.
  CHECK(std::abs(schedule.sigma(99) - std::sqrt(std::expm1(0.1095))) < 1e-9);
  CHECK(std::abs(schedule.sigma(999) - std::sqrt(std::expm1(10.05))) < 1e-6);
}

TEST_CASE("a list of averages that does not fit the network is refused") {
  checkpoint::TensorIndex tensors = checkpoint::index_weights(score_sde_file);
  REQUIRE(tensors.erase("ema.shadow_params.5") == 1);
  CHECK_THAT(failure([&] { checkpoint::select_state_dict(tensors, std::nullopt); }), mentions("ema.shadow_params"));
}

TEST_CASE("Score SDE's plain DDPM, which has other shortcuts, is refused") {
  checkpoint::TensorIndex tensors = checkpoint::index_weights(score_sde_file);
  std::erase_if(tensors, [](const auto& entry) {
    return entry.first.starts_with("ema.") || entry.first.find("Conv_2") != std::string::npos;
  });
  const checkpoint::Weights weights(checkpoint::select_state_dict(tensors, std::nullopt), 1'000'000);
  CHECK_THAT(failure([&] { checkpoint::infer_config(weights, {}); }), mentions("not DDPM++"));
}
