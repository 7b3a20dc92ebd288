// What every purifier promises.

#include <future>

#include "family.hpp"

namespace {
std::vector<iwmf::AnyPurifier<float>> all_purifiers() {
  auto purifiers = diffusion_purifiers(gaussian_network({.size_multiple = 4, .channels = 3, .batch_pixels = 100}));
  purifiers.emplace_back(iwmf::Iwmf());
  return purifiers;
}
}  // namespace

TEST_CASE("a purifier returns the shape that it got, in [0, 1], with alpha untouched") {
  for (const auto& purify : all_purifiers()) {
    for (const iwmf::Shape& shape : {iwmf::Shape{1, 1, 3}, {5, 7, 1}, {3, 9, 2}, {6, 5, 4}}) {
      const auto image = support::random_image(shape);
      const auto result = purify(image, {.seed = 1});
      REQUIRE(result.shape() == shape);
      CHECK(support::largest_difference(result, support::flat_image(shape, 0.5)) <= 0.5);
      if (shape[2] % 2 == 1) continue;
      CHECK(result(2, 3, shape[2] - 1) == image(2, 3, shape[2] - 1));
      CHECK(support::largest_difference(result, image) > 0);
    }
  }
}

TEST_CASE("an image's result depends on the seed and its id, and not on its batch, the threads or other callers") {
  const auto batch = support::random_batch(5, {6, 7, 3});
  const auto image = support::image_of(batch, 3);
  for (const auto& purify : all_purifiers()) {
    const auto alone = purify(image, {.seed = 9, .image_ids = {3}, .threads = 1});
    auto other_caller = std::async(std::launch::async, [&] { return purify.batch(batch, {.seed = 9}); });
    CHECK(support::largest_difference(alone, support::image_of(purify.batch(batch, {.seed = 9}), 3)) == 0);
    CHECK(support::largest_difference(alone, support::image_of(other_caller.get(), 3)) == 0);
    CHECK(support::largest_difference(alone, purify(image, {.seed = 9, .image_ids = {4}})) > 0);
    CHECK(support::largest_difference(alone, purify(image, {.seed = 8, .image_ids = {3}})) > 0);
    CHECK(support::largest_difference(purify(image), purify(image)) > 0);
  }
}

TEST_CASE("progress counts up to the calls that a purifier announces, and a stopped call throws") {
  const auto batch = support::random_batch(3, {6, 7, 3});
  for (const auto& purify : all_purifiers()) {
    const std::size_t total = 3 * purify.network_calls({6, 7});
    std::size_t done = 0;
    const auto on_step = [&, caller = std::this_thread::get_id()](const iwmf::Progress& progress) {
      CHECK(std::this_thread::get_id() == caller);
      CHECK(progress.total == total);
      CHECK(progress.done > std::exchange(done, progress.done));
    };
    std::ignore = purify.batch(batch, {.on_step = on_step});
    CHECK(done == total);
    CHECK_THROWS_AS(purify.batch(batch, {.stop = [] { return true; }}), iwmf::Stopped);
  }
}

TEST_CASE("bad images are refused, with the place and the value") {
  for (const auto& purify : all_purifiers()) {
    auto image = support::random_image({9, 9, 3});
    image(4, 7, 1) = 255;
    CHECK_THROWS_WITH(purify(image), mentions("row 4, column 7 is 255; divide"));
    image(4, 7, 1) = std::numeric_limits<float>::quiet_NaN();
    CHECK_THROWS_WITH(purify(image), mentions("nan"));
    CHECK_THROWS_WITH(purify(support::random_image({0, 9, 3})), mentions("empty"));
    CHECK_THROWS_WITH(purify.batch(support::random_batch(1, {9, 0, 3})), mentions("empty"));
    CHECK_THROWS_WITH(purify(support::random_batch(1, {9, 9, 3})), mentions("got 1 x 9 x 9 x 3"));
    CHECK_THROWS_WITH(purify.batch(support::random_batch(1, {9, 9, 3}), {.image_ids = {1, 2}}), mentions("image_ids"));
    CHECK(purify.batch(support::random_batch(0, {9, 9, 3})).size() == 0);
  }
}

TEST_CASE("another layout, another scalar type or an unevaluated expression gives the same result") {
  const auto image = support::random_image({4, 5, 3});
  const iwmf::IwmfDiff purify(gaussian_network());
  const xt::xtensor<double, 3, xt::layout_type::column_major> columns = image;
  CHECK(support::largest_difference(purify(columns, {.seed = 1}), purify(image, {.seed = 1})) == 0);
  CHECK(support::largest_difference(purify(image * 1.0F, {.seed = 1}), purify(image, {.seed = 1})) == 0);
}
