// config.json and scheduler_config.json. parity.cpp checks what the supported values compute.

#include <checkpoint/files.hpp>

using namespace files;

namespace {

iwmf::detail::UnetConfig with_scheduler(const std::string& name) {
  const Scratch folder("old_names");
  folder.write("scheduler_config.json", read(fixture("scheduler_" + name + ".json")));
  return iwmf::detail::open_checkpoint(folder.path()).config;
}

/// Sets each field in turn, and expects an error with the file's name and the field's.
void check_each_refused(const std::string& file, const char* list_of_fields) {
  for (const Json& change : Json::parse(list_of_fields)) {
    const Scratch folder("pipeline");
    folder.set(file, change);
    CAPTURE(change.dump());
    CHECK_THAT(refusal(folder.path()), mentions("config.json: ") && mentions(change.begin().key()));
  }
}

}  // namespace

TEST_CASE("schedules match diffusers'") {
  for (const std::string name : {"linear", "sigmoid", "cosine", "trained", "multistep"}) {
    const iwmf::Schedule schedule = with_scheduler(name).schedule;
    const std::vector<float> alpha_bars = checkpoint::read_values(expected("scheduler_" + name));
    REQUIRE(static_cast<std::size_t>(schedule.size()) == alpha_bars.size());
    double worst = 0;
    for (std::size_t t = 0; t < alpha_bars.size(); ++t) {
      worst = std::max(worst, std::abs(schedule.alpha_bar(static_cast<int>(t)) / alpha_bars[t] - 1));
    }
    CAPTURE(name);
    CHECK(worst < 1e-4);
  }
}

TEST_CASE("a scheduler's prediction type and clipping are honoured") {
  CHECK(with_scheduler("linear").prediction == iwmf::PredictionType::noise);
  CHECK(with_scheduler("sigmoid").prediction == iwmf::PredictionType::clean);
  CHECK(with_scheduler("cosine").prediction == iwmf::PredictionType::velocity);
  CHECK(with_scheduler("linear").clip);
  CHECK(!with_scheduler("trained").clip);
  CHECK(!with_scheduler("multistep").clip);
}

TEST_CASE("an unsupported value of the network is an error that names it") {
  check_each_refused("unet/config.json", R"([
    {"_class_name": "UNet2DConditionModel"}, {"act_fn": "mish"}, {"time_embedding_type": "fourier"},
    {"time_embedding_type": "learned"}, {"class_embed_type": "identity"}, {"num_class_embeds": 10},
    {"resnet_time_scale_shift": "spatial"}, {"down_block_types": ["DownBlock2D", "SkipDownBlock2D"]},
    {"up_block_types": ["UpBlock2D"]}, {"up_block_types": [1, 2]}, {"mid_block_type": "UNetMidBlock2DCrossAttn"},
    {"downsample_type": "fir"}, {"norm_num_groups": null}, {"norm_num_groups": 4}, {"attention_head_dim": [8, 8]},
    {"attention_head_dim": 0}, {"layers_per_block": -1}, {"layers_per_block": 1.5}, {"layers_per_block": 1000000},
    {"block_out_channels": [4, 1000000000]}, {"block_out_channels": []}, {"sample_size": [8]}, {"sample_size": "8"},
    {"out_channels": 4}, {"downsample_padding": 2}, {"norm_eps": 0}, {"flip_sin_to_cos": "yes"}, {"freq_shift": 2},
    {"mid_block_scale_factor": 0}, {"a_future_setting": true}])");
}

TEST_CASE("an unsupported value of the scheduler is an error that names it") {
  check_each_refused("scheduler/scheduler_config.json", R"([
    {"beta_schedule": "laplace"}, {"prediction_type": "flow_prediction"}, {"variance_type": "learned"},
    {"variance_type": "learned_range"}, {"thresholding": true}, {"rescale_betas_zero_snr": true},
    {"clip_sample_range": 2}, {"num_train_timesteps": 0}, {"num_train_timesteps": 99999999999},
    {"trained_betas": [0.1, "x"]}, {"beta_start": null}, {"a_future_setting": 1}])");

  const Scratch folder("pipeline");
  folder.write("scheduler/scheduler_config.json", R"({"_class_name": "ScoreSdeVeScheduler", "sigma_max": 380})");
  CHECK_THAT(refusal(folder.path()), mentions("ScoreSdeVeScheduler"));
}

TEST_CASE("a config of another library is another kind of model") {
  const Scratch folder;
  folder.write("config.json", R"({"architectures": ["BertModel"], "hidden_size": 384})");
  CHECK_THAT(refusal(folder.path()), mentions("another kind of model") && mentions("BertModel"));
}

TEST_CASE("Python's constants are quoted outside strings only") {
  const Json json = checkpoint::parse_json_object(io::as_bytes(R"({"a\"NaN": -Infinity, "b\\": [NaN, "Infinity"]})"));
  CHECK(json == Json::parse(R"({"a\"NaN": "-Infinity", "b\\": ["NaN", "Infinity"]})"));
}

TEST_CASE("JSON past the limits is refused") {
  const Scratch folder("old_names");
  folder.write("config.json", "{\"a\":" + std::string(100'000, '[') + std::string(100'000, ']') + "}");
  CHECK_THAT(refusal(folder.path()), mentions("nested deeper"));
  fs::resize_file(folder.path() / "config.json", checkpoint::max_json_bytes + 1);
  CHECK_THAT(refusal(folder.path()), mentions("limit of 16777216 bytes"));
}
