#include <iwmf/io/image.hpp>
#include <iwmf/iwmf.hpp>
#include <support/catch.hpp>
#include <support/values.hpp>

namespace {

using Settings = iwmf::IwmfDiffSettings;

iwmf::Image<float> purified(const iwmf::Image<float>& image, Settings settings, bool distilled) {
  settings.distilled = distilled;
  return iwmf::IwmfDiff(iwmf::builtin_network(), settings)(image, {.seed = 1});
}

}  // namespace

TEST_CASE("a student stands in for its own preset alone, in one call") {
  const auto calls = [](const Settings& settings) {
    const iwmf::IwmfDiff purify(iwmf::AnyNetwork(iwmf::builtin_network()), settings);
    return std::pair<bool, int>(purify.settings().distilled, purify.network_calls({112, 112}));
  };
  CHECK(calls({}) == std::pair(true, 1));
  CHECK(calls({.size = 64}) == std::pair(true, 1));
  CHECK(calls(Settings::fast()) == std::pair(true, 1));
  CHECK(calls({.distilled = false}) == std::pair(false, 3));
  CHECK(calls({.sigma = 0.07}) == std::pair(false, 3));
  CHECK(calls({.window = 2}) == std::pair(false, 3));
  CHECK(calls({.draws = 2}) == std::pair(false, 2));
  CHECK(calls(Settings::strong()) == std::pair(false, 12));
  const auto own = iwmf::make_network([](const iwmf::Batch<float>& x, int /*timestep*/) { return x; });
  CHECK_FALSE(iwmf::IwmfDiff(own).settings().distilled);
}

TEST_CASE("a student keeps a face within 2 dB of its teacher, and leaves less of a grey, smooth perturbation") {
  const Settings preset = GENERATE(Settings::balanced(), Settings::fast());
  const iwmf::Image<float> face = iwmf::read_image(IWMF_SAMPLE "/face.png");
  CHECK(support::psnr(purified(face, preset, true), face) > support::psnr(purified(face, preset, false), face) - 2);

  const auto field = iwmf::resize(support::image_of(support::random_batch(1, {36, 36, 1}), 0), {112, 112});
  iwmf::Image<float> shaded = face, change = face;
  for (std::size_t i = 0; i < face.size(); ++i) {
    shaded.data()[i] = std::clamp(face.data()[i] + (field.data()[i / 3] > 0.5F ? 8.0F : -8.0F) / 255, 0.0F, 1.0F);
    change.data()[i] = shaded.data()[i] - face.data()[i];
  }
  const auto left = [&](bool distilled) {
    return support::mean_product(purified(shaded, preset, distilled), change) -
           support::mean_product(purified(face, preset, distilled), change);
  };
  CHECK(left(true) < 0.7 * left(false));
}
