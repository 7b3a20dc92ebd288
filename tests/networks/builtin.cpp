#include <iwmf/io/image.hpp>
#include <iwmf/iwmf.hpp>
#include <support/catch.hpp>
#include <support/values.hpp>

namespace {

iwmf::Image<float> sample_face() { return iwmf::read_image(IWMF_SAMPLE "/face.png"); }

iwmf::Image<float> columns_of(const iwmf::Image<float>& image, std::size_t first, std::size_t count) {
  auto part = iwmf::Image<float>::from_shape({image.shape(0), count, 3});
  for (std::size_t y = 0; y < image.shape(0); ++y) std::copy_n(&image(y, first, 0), count * 3, &part(y, 0, 0));
  return part;
}

}  // namespace

TEST_CASE("the built-in network has at most 1.5 million parameters, and denoises a face") {
  std::size_t parameters = 0;
  for (const auto& [name, values] : iwmf::builtin_weights()) parameters += values.size();
  CHECK(parameters <= 1'500'000);
  const auto face = sample_face();
  const auto psnr_at = [&](double sigma) {
    return support::psnr(iwmf::OneShot(iwmf::builtin_network(), {.sigma = sigma})(face, {.seed = 1}), face);
  };
  CHECK(psnr_at(0.02) > 36.5);  // from 34 dB
  CHECK(psnr_at(0.25) > 25);    // from 12 dB
  // From 20 dB. At the levels that purifiers add, it also removes texture that looks like an attack.
  CHECK(psnr_at(0.1) > 26.5);
}

TEST_CASE("the same seed gives the same bits at any thread count, in any batch, with used scratch memory") {
  const iwmf::IwmfDiff purify{iwmf::builtin_network(), {.steps = 50}};
  const auto batch = support::random_batch(3, {37, 50, 3});
  iwmf::Scratch scratch;
  const auto together = purify.batch(batch, {.seed = 1, .scratch = &scratch});
  for (const std::size_t threads : {1U, 2U, 5U}) {
    const auto alone =
        purify(support::image_of(batch, 2), {.seed = 1, .image_ids = {2}, .threads = threads, .scratch = &scratch});
    CHECK(support::largest_difference(alone, support::image_of(together, 2)) == 0);
  }
}

TEST_CASE("int16 stays within a level of float32, and its bits depend on neither threads nor batch") {
  const auto image = iwmf::resize(sample_face(), {64, 48});
  const iwmf::IwmfDiff purify(iwmf::builtin_network({.precision = iwmf::Precision::int16}));
  const auto alone = purify(image, {.seed = 1, .image_ids = {1}, .threads = 1});
  const auto exact = iwmf::IwmfDiff(iwmf::builtin_network())(image, {.seed = 1, .image_ids = {1}});
  CHECK(support::largest_difference(alone, exact) > 1e-5);
  CHECK(support::largest_difference(alone, exact) < 1.0 / 255);
  auto batch = support::random_batch(2, image.shape());
  std::copy_n(image.data(), image.size(), batch.data() + image.size());
  CHECK(support::largest_difference(alone, support::image_of(purify.batch(batch, {.seed = 1, .threads = 2}), 1)) == 0);
  CHECK_THROWS_AS(iwmf::builtin_network({.precision = iwmf::Precision::bfloat16}), iwmf::Error);
}

TEST_CASE("instruction sets agree to 1e-3") {
  const auto image = iwmf::resize(sample_face(), {21, 18});
  const auto expected = iwmf::IwmfDiff(iwmf::builtin_network())(image, {.seed = 1});
  for (const auto set : iwmf::available_instruction_sets()) {
    CHECK(support::largest_difference(iwmf::IwmfDiff(iwmf::builtin_network({set}))(image, {.seed = 1}), expected) <
          1e-3);
  }
}

TEST_CASE("where tiles overlap, the error is within 10% of the same pixels' error inside a tile") {
  constexpr std::size_t width = 528;
  auto image = support::flat_image({96, width, 3}, 0.6);
  if (GENERATE(false, true)) {
    const auto face = sample_face();
    for (std::size_t y = 0; y < 96; ++y) {
      for (std::size_t x = 0; x < width; ++x) std::copy_n(&face(y, x % face.shape(1), 0), 3, &image(y, x, 0));
    }
  }
  const auto tiles = iwmf::detail::cut_axis(width, iwmf::builtin_network().info().size_multiple);
  REQUIRE(tiles.size() == 2);
  const std::size_t start = tiles[1].start;
  const std::size_t overlap = tiles[1].fade_in;
  const auto error = [&](const iwmf::Unet& network) {
    return support::rms_difference(columns_of(iwmf::IwmfDiff(network)(image, {.seed = 1}), start, overlap),
                                   columns_of(image, start, overlap));
  };
  const double in_one_piece = error(iwmf::builtin_network({.size = iwmf::Size{96, width}}));
  CHECK(std::abs(error(iwmf::builtin_network()) / in_one_piece - 1) < 0.1);
}

TEST_CASE("the network names what it cannot take") {
  iwmf::Prediction<float> out;
  iwmf::Context context;
  const auto network = iwmf::builtin_network();
  CHECK_THROWS_WITH(network.predict(support::random_batch(1, {24, 16, 3}), 0, out, context),
                    mentions("multiples of 16"));
  CHECK_THROWS_WITH(network.predict(support::random_batch(1, {16, 16, 5}), 0, out, context),
                    mentions("takes 3 channels"));
  CHECK_THROWS_WITH(network.predict(support::random_batch(1, {16, 16, 3}), 1000, out, context),
                    mentions("timestep 1000"));
}
