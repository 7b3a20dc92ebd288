// Purification at the scales that a model may look at.

#include <iwmf/purifiers/certify.hpp>

#include "family.hpp"

namespace {

using Sizes = std::vector<iwmf::Size>;

/// Grey, with waves of this period in pixels.
iwmf::Image<float> waves(iwmf::Size size, double period) {
  auto image = support::flat_image({size.height, size.width, 1}, 0.5);
  for (std::size_t i = 0; i < image.size(); ++i) {
    const std::size_t place = i % size.width + i / size.width;
    image.data()[i] += static_cast<float>(0.05 * std::sin(2 * std::numbers::pi * static_cast<double>(place) / period));
  }
  return image;
}

/// The share of the waves that a model of this size still sees.
double surviving(const iwmf::Iwmf& purify, const iwmf::Image<float>& image, iwmf::Size seen) {
  const auto before = iwmf::resize(image, seen), after = iwmf::resize(purify(image, {.seed = 1}), seen);
  return (support::mean_product(before, after) - support::mean(before) * support::mean(after)) /
         support::variance(before);
}

}  // namespace

TEST_CASE("the scales run in equal steps from the image's own to 224") {
  const iwmf::Iwmf purify;
  CHECK(purify.scales({1792, 3584}) == Sizes{{1792, 3584}, {896, 1792}, {448, 896}, {224, 448}});
  CHECK(purify.scales({2016, 2016}) == Sizes{{2016, 2016}, {969, 969}, {466, 466}, {224, 224}});
  for (const iwmf::Size size : {iwmf::Size{1, 1}, {112, 5000}, {299, 299}}) CHECK(purify.scales(size) == Sizes{size});
  CHECK(iwmf::Iwmf({.size = 112}).scales({3000, 4000}) == Sizes{{112, 149}});
  CHECK(iwmf::Iwmf({.size = 112}).scales({100, 4000}) == Sizes{{100, 4000}});
  CHECK(iwmf::OneShot(gaussian_network({.size = iwmf::Size{32, 32}})).scales({900, 900}) == Sizes{{900, 900}});
}

TEST_CASE("a perturbation in a larger file is removed as well as at the model's own size") {
  const std::size_t factor = GENERATE(2U, 3U, 4U);
  const iwmf::Size seen{224, 230};
  const double at_own_size = surviving(iwmf::Iwmf(), waves(seen, 6), seen);
  const auto large = waves({factor * seen.height, factor * seen.width}, 6.0 * static_cast<double>(factor));
  CHECK(at_own_size < 0.1);
  CHECK(surviving(iwmf::Iwmf({.multiscale = false}), large, seen) > 0.3);
  CHECK(std::abs(surviving(iwmf::Iwmf(), large, seen) - at_own_size) < 0.1);
  CHECK(std::abs(surviving(iwmf::Iwmf({.size = 224}), large, seen) - at_own_size) < 0.1);
}

TEST_CASE("by default the finest detail is purified too, and with a size it stays") {
  const iwmf::Size size{448, 448};
  CHECK(surviving(iwmf::Iwmf(), waves(size, 3), size) < 0.1);
  CHECK(surviving(iwmf::Iwmf({.size = 56}), waves(size, 3), size) > 0.99);
}

TEST_CASE("a purifier that changes nothing changes nothing at any scale") {
  const auto image = support::random_image({700, 650, 1});
  CHECK(support::largest_difference(iwmf::Iwmf({.lambda = 0})(image), image) < 1e-6);
}

TEST_CASE("across scales, progress adds up, a seed gives one result, and single_scale leaves the others out") {
  const auto images = support::random_batch(2, {330, 320, 2});
  const auto network = gaussian_network();
  const iwmf::IwmfDiff purify(network, {.draws = 2});
  iwmf::Progress last;
  const auto result = purify.batch(images, {.seed = 1, .on_step = [&](const iwmf::Progress& now) { last = now; }});
  CHECK((purify.network_calls({330, 320}) == 4 && last.done == 8 && last.total == 8));
  CHECK(support::largest_difference(result, std::vector(result.size(), 0.5)) <= 0.5);
  CHECK(support::largest_difference(purify(support::image_of(images, 1), {.seed = 1, .image_ids = {1}, .threads = 1}),
                                    support::image_of(result, 1)) == 0);

  const auto one_scale = [&](const iwmf::IwmfDiffSettings& settings, bool single_scale) {
    const iwmf::AnyPurifier<float> wrapped = iwmf::MeanOfDraws(iwmf::Chain(iwmf::IwmfDiff(network, settings)), 2);
    return wrapped.batch(images, {.seed = 1, .single_scale = single_scale});
  };
  CHECK(support::largest_difference(one_scale({}, true), one_scale({.multiscale = false}, false)) == 0);
  CHECK(support::largest_difference(one_scale({.size = 100}, true), one_scale({.multiscale = false}, false)) == 0);
}

TEST_CASE("a certificate's noise is on the input itself, whatever its size") {
  const auto image = support::flat_image({320, 320, 1}, 0.5);
  const auto samples = [&](const iwmf::OneShotSettings& settings) {
    std::vector<float> seen;
    const auto decide = [&](const iwmf::Image<float>& sample) { return seen.push_back(sample(9, 9, 0)), 0; };
    iwmf::certify(iwmf::OneShot(gaussian_network(), settings), image, decide, {1, 1}, {.seed = 1});
    return seen;
  };
  CHECK(samples({}) == samples({.multiscale = false}));
  CHECK_THROWS_WITH(samples({.size = 100}), mentions("cannot certify with size"));
}
