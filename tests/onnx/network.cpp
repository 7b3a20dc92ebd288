// The ONNX adapter, on the models of make_fixtures.py.

#include <io/sample_files.hpp>
#include <iwmf/io/checkpoint.hpp>
#include <iwmf/io/onnx.hpp>
#include <purifiers/family.hpp>

namespace {

const std::filesystem::path models = IWMF_TEST_DATA "/onnx";

iwmf::Batch<float> formula(const iwmf::Batch<float>& x, int timestep) {
  const auto [height, width, channels] = iwmf::detail::image_shape(x);
  auto noise = x;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const std::size_t n = i / channels / width / height, y = i / channels / width % height;
    const std::size_t column = i / channels % width, c = i % channels;
    noise.data()[i] = x.data()[i] * static_cast<float>(timestep) / 1000 + x(n, height - 1 - y, column, c) / 2 -
                      x(n, y, width - 1 - column, channels - 1 - c) / 4;
  }
  return noise;
}

template <class N>
iwmf::Prediction<float> predict(const N& network, const iwmf::Batch<float>& x, int timestep) {
  iwmf::Prediction<float> out;
  iwmf::Context context;
  network.predict(x, timestep, out, context);
  return out;
}

}  // namespace

TEST_CASE("layout, size, batch and types are read from the model") {
  const std::string name = GENERATE("any_size", "batch_of_two", "half", "keras_style");
  CAPTURE(name);
  const auto network = iwmf::load_onnx(models / (name + ".onnx"));
  const auto x = support::random_batch(3, {6, 5, 3}, 1, -1, 1);
  const auto out = predict(network, x, 417);
  CHECK(support::largest_difference(out.noise, formula(x, 417)) < (name == "half" ? 3e-3 : 1e-6));
  CHECK(network.info().size == (name == "any_size" ? std::nullopt : std::optional(iwmf::Size{6, 5})));
  CHECK((network.info().variance == iwmf::Variance::learned_range) == (name == "keras_style"));
  if (name == "keras_style") CHECK(out.variance(2, 3, 1, 2) == x(2, 3, 1, 2) / 8);
}

TEST_CASE("the scheduler's config beside the file is honoured, unless an option replaces it") {
  const samples::TempFolder folder;
  std::filesystem::copy(models / "any_size.onnx", folder / "nét 1.onnx");
  folder.save("scheduler_config.json", R"({"num_train_timesteps": 50, "prediction_type": "v_prediction"})");
  const auto network = iwmf::load_onnx(folder / "nét 1.onnx");
  const auto expected = iwmf::make_network(formula, {iwmf::Schedule::linear(50), iwmf::PredictionType::velocity});
  const auto x = support::random_batch(2, {4, 7, 3});
  CHECK(support::largest_difference(predict(network, x, 30).noise, predict(expected, x, 30).noise) < 1e-6);
  CHECK(iwmf::load_onnx(folder / "nét 1.onnx", {.schedule = iwmf::Schedule::cosine(70)}).schedule().size() == 70);
  folder.save("scheduler_config.json", R"({"variance_type": "learned_range"})");
  CHECK_THROWS_WITH(iwmf::load_onnx(folder / "nét 1.onnx"), mentions("no output channels"));
}

TEST_CASE("an exported U-Net purifies as the native one does, with every method, at an odd size") {
  const std::filesystem::path pipeline = IWMF_TEST_DATA "/checkpoints/files/pipeline";
  const samples::TempFolder folder;
  std::filesystem::copy(models / "unet.onnx", folder.path());
  std::filesystem::copy(pipeline / "scheduler/scheduler_config.json", folder.path());
  const auto ours = diffusion_purifiers(iwmf::load_unet(pipeline, {.any_size = true}));
  const auto theirs = diffusion_purifiers(iwmf::load_onnx(folder / "unet.onnx"));
  const auto images = support::random_batch(2, {13, 9, 3});
  for (std::size_t i = 0; i < ours.size(); ++i) {
    CHECK(support::largest_difference(ours[i].batch(images, {.seed = 3}), theirs[i].batch(images, {.seed = 3})) < 1e-3);
  }
}

TEST_CASE("a wrong model, file or provider is named") {
  const samples::TempFolder folder;
  CHECK_THROWS_WITH(iwmf::load_onnx(models / "classifier.onnx"), mentions("takes pixels (2 x 3 x 6 x 5)"));
  CHECK_THROWS_WITH(iwmf::load_onnx(models / "ambiguous.onnx"), mentions("which axis"));
  CHECK(iwmf::load_onnx(models / "ambiguous.onnx", {.layout = iwmf::OnnxLayout::channels_first}).info().channels == 3);
  CHECK_THROWS_WITH(iwmf::load_onnx(models / "half.onnx", {.size = iwmf::Size{8, 8}}), mentions("exported for 6 x 5"));
  CHECK_THROWS_WITH(iwmf::load_onnx(folder / "gone.onnx"), mentions("gone.onnx: cannot open"));
  CHECK_THROWS_WITH(iwmf::load_onnx(folder.save("page.onnx", "<html>")), mentions("HTML"));
  CHECK_THROWS_AS(iwmf::load_onnx(folder.save("cut.onnx", samples::load(models / "unet.onnx").substr(0, 999))),
                  iwmf::Error);
  CHECK_THROWS_WITH(iwmf::load_onnx(models / "half.onnx", {{.provider = "abacus"}}),
                    mentions("no provider abacus, only"));
}
