// The names that need ONNX Runtime, and the stored folders that they open.

#include <iwmf/io/autoencoders.hpp>
#include <iwmf/io/onnx.hpp>

#include "checks.hpp"

using released::stored;

TEST_CASE("the fields of ONNX options") {
  using namespace iwmf;
  for (const OnnxRuntimeOptions& s :
       {OnnxRuntimeOptions{"cuda", {{"device_id", "1"}}, 2},
        OnnxRuntimeOptions{.provider = "cuda", .provider_options = {{"device_id", "1"}}, .threads = 2}}) {
    CHECK((s.provider == "cuda" && s.provider_options.at("device_id") == "1" && s.threads == 2));
  }
  for (const OnnxSettings& s : {OnnxSettings{Schedule::cosine(9), PredictionType::clean, Variance::fixed_large, true,
                                             Size{2, 3}, OnnxLayout::channels_last, 5},
                                OnnxSettings{.schedule = Schedule::cosine(9),
                                .prediction = PredictionType::clean,
                                .variance = Variance::fixed_large,
                                .clip = true,
                                .size = Size{2, 3},
                                .layout = OnnxLayout::channels_last,
                                .batch_pixels = 5}}) {
    CHECK((s.schedule.size() == 9 && s.prediction == PredictionType::clean && s.variance == Variance::fixed_large &&
           s.clip && s.size == Size{2, 3} && s.layout == OnnxLayout::channels_last && s.batch_pixels == 5));
  }
  for (const OnnxLoadOptions& s :
       {OnnxLoadOptions{
            {.threads = 2}, Schedule::cosine(9), PredictionType::clean, Size{2, 3}, OnnxLayout::channels_first, 5},
        OnnxLoadOptions{.runtime = {.threads = 2},
        .schedule = Schedule::cosine(9),
        .prediction = PredictionType::clean,
        .size = Size{2, 3},
        .layout = OnnxLayout::channels_first,
        .batch_pixels = 5}}) {
    CHECK((s.runtime.threads == 2 && s.schedule.value_or(Schedule()).size() == 9 &&
           s.prediction == PredictionType::clean && s.size == Size{2, 3} && s.layout == OnnxLayout::channels_first &&
           s.batch_pixels == 5));
  }
}

TEST_CASE("a score network in ONNX") {
  static_assert(iwmf::ScoreNetwork<iwmf::OnnxNetwork>);
  static_assert(std::constructible_from<iwmf::OnnxNetwork, Ort::Session, iwmf::OnnxSettings>);
  const auto file = stored("any_size.onnx");
  const iwmf::OnnxNetwork loaded = iwmf::load_onnx(file);
  CHECK((loaded.schedule().size() == 1000 && loaded.info().channels == 3));
  for (const auto& network : {loaded, iwmf::load_onnx(file, {})}) {
    iwmf::Context context;
    iwmf::Prediction<float> prediction;
    network.predict(released::pictures(), 50, prediction, context);
    released::check_as_released("onnx", prediction.noise);
  }
}

TEST_CASE("stored A-VAE and PIN folders give what PyTorch gave") {
  const auto face = iwmf::read_npy(stored("face.npy"));
  const iwmf::RunOptions options{.noise = [](const iwmf::NoiseAddress& at) {
    return 1.5 * std::sin(1.3 * static_cast<double>(at.position) + 2.1 * at.step);
  }};
  const iwmf::OnnxAutoencoder model = iwmf::load_avae(stored("avae"));
  CHECK((model.shrink() == 4 && model.shape() == iwmf::load_avae(stored("avae"), {}).shape()));
  CHECK(released::largest_difference(iwmf::Avae(model, {.candidates = 7}).batch(face, options),
                                     iwmf::read_npy(stored("avae.npy"))) < 1e-3);
  for (const iwmf::OnnxAgent& agent : {iwmf::load_pin_agent(stored("pin")), iwmf::load_pin_agent(stored("pin"), {})}) {
    const iwmf::Pin pin(iwmf::load_eigenfaces(stored("pin")), agent);
    CHECK(released::largest_difference(pin.batch(face, options), iwmf::read_npy(stored("pin.npy"))) < 1e-3);
  }
}
