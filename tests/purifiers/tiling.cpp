#include "family.hpp"

TEST_CASE("a network sees its own size and channels, whatever the image's") {
  const auto shapes_seen = [](const iwmf::NetworkInfo& info, const iwmf::Shape& shape) {
    std::vector<iwmf::Shape> seen;
    const auto record = [&](const iwmf::Batch<float>& x, int) {
      seen.push_back(iwmf::detail::image_shape(x));
      return x;
    };
    const auto result = iwmf::OneShot(iwmf::make_network(record, {.info = info}))(support::random_image(shape));
    CHECK(result.shape() == shape);
    return seen;
  };
  CHECK(shapes_seen({.size = iwmf::Size{16, 8}, .channels = 3}, {600, 3, 2}) == std::vector{iwmf::Shape{16, 8, 3}});
  CHECK(shapes_seen({.size_multiple = 8}, {1, 17, 4}) == std::vector{iwmf::Shape{8, 24, 3}});
  const auto tiles = shapes_seen({.size_multiple = 8}, {3, 2001, 1});
  CHECK(tiles.size() > 4);
  for (const auto& tile : tiles) CHECK(tile[1] <= 512);
  CHECK_THROWS_WITH(shapes_seen({.channels = 1}, {4, 4, 3}), mentions("takes 1 channels, but the image has 3"));
}

TEST_CASE("tiles leave no trace when the network treats each pixel alone") {
  const iwmf::Shape shape = GENERATE(iwmf::Shape{3, 1100, 1}, iwmf::Shape{513, 2, 3});
  const auto image = support::random_image(shape);
  const auto tiled = diffusion_purifiers(gaussian_network({.size_multiple = 2}));
  const auto whole = diffusion_purifiers(gaussian_network({.size = iwmf::Size{shape[0], shape[1]}}));
  for (std::size_t i = 0; i < tiled.size(); ++i) {
    CHECK(tiled[i].network_calls({shape[0], shape[1]}) > whole[i].network_calls({shape[0], shape[1]}));
    CHECK(support::largest_difference(tiled[i](image, {.seed = 1}), whole[i](image, {.seed = 1})) < 1e-6);
  }
}

TEST_CASE("filtering a photo in bands gives what filtering it whole does") {
  const auto images = support::random_batch(2, {1100, 46, 3});  // whole, its channels go to separate threads
  const auto network = gaussian_network({.size_multiple = 4});
  for (const iwmf::IwmfSettings filter : {iwmf::IwmfSettings{.lambda = 0.07},
                                          {.lambda = 1, .window = 4},
                                          {.lambda = 8, .positions = iwmf::WindowPositions::shared}}) {
    const iwmf::RunOptions options{.seed = 1, .image_ids = {4, 9}};
    const iwmf::IwmfDiff banded(
        network, {.lambda = filter.lambda, .window = filter.window, .positions = filter.positions, .draws = 1});
    const iwmf::IwmfDiff unfiltered(network, {.lambda = 0, .draws = 1});
    CHECK(support::largest_difference(banded.batch(images, options),
                                      unfiltered.batch(iwmf::Iwmf(filter).batch(images, options), options)) < 3e-7);
  }
}

TEST_CASE("the samples of a tiled photo are averaged as MeanOfDraws does it") {
  const auto image = support::random_image({520, 3, 3});
  const auto network = gaussian_network({.size_multiple = 2});
  const iwmf::MeanOfDraws mean(iwmf::IwmfDiff(network, {.draws = 1}), 3);
  CHECK(support::largest_difference(iwmf::IwmfDiff(network, {.draws = 3})(image, {.seed = 1}),
                                    mean(image, {.seed = 1})) < 1e-6);
}

TEST_CASE("samples that share a network call give the same bytes and progress as samples that do not") {
  const iwmf::Shape shape = GENERATE(iwmf::Shape{9, 7, 3}, iwmf::Shape{520, 5, 1});
  const int steps = GENERATE(1, 50);
  const auto images = support::random_batch(2, shape);
  const auto purified = [&](std::size_t batch_pixels, std::vector<std::size_t>& done) {
    const iwmf::IwmfDiff purify(gaussian_network({.size_multiple = 2, .batch_pixels = batch_pixels}),
                                {.steps = steps, .draws = 5});
    const auto record = [&](const iwmf::Progress& progress) {
      CHECK(progress.total == 2 * purify.network_calls({shape[0], shape[1]}));
      done.push_back(progress.done);
    };
    return purify.batch(images, {.seed = 1, .image_ids = {7, 3}, .on_step = record});
  };
  std::vector<std::size_t> apart, shared;
  CHECK(support::largest_difference(purified(16'384, apart), purified(17'000, shared)) == 0);
  CHECK(apart == shared);
}

TEST_CASE("samples share a call only if the network asks for large batches, and can be stopped one by one") {
  std::vector<std::size_t> batches;
  const auto purifier = [&](const iwmf::NetworkInfo& info) {
    batches.clear();
    const auto record = [&](const iwmf::Batch<float>& x, int) {
      batches.push_back(x.shape(0));
      return x;
    };
    return iwmf::IwmfDiff(iwmf::make_network(record, {.info = info}), {.draws = 5});
  };
  const auto image = support::random_image({80, 80, 3});
  purifier({})(image);
  CHECK(batches == std::vector<std::size_t>(5, 1));
  purifier({.batch_pixels = 20'000})(image);
  CHECK(batches == std::vector<std::size_t>{3, 2});

  std::size_t done = 0;
  const iwmf::RunOptions stopping{.on_step = [&](const iwmf::Progress& progress) { done = progress.done; },
                                  .stop = [&] { return done > 0; }};
  CHECK_THROWS_AS(purifier({.batch_pixels = 100'000})(image, stopping), iwmf::Stopped);
  CHECK(done == 1);
}

TEST_CASE("photos that are large enough to share out give the same bytes on one thread") {
  const auto images = support::random_batch(2, {520, 120, 3});
  const iwmf::IwmfDiff purify(gaussian_network({.size_multiple = 2, .batch_pixels = 100'000}), {.draws = 2});
  const auto together = purify.batch(images, {.seed = 1, .threads = 4});
  CHECK(support::largest_difference(together, purify.batch(images, {.seed = 1, .threads = 1})) == 0);
  const auto alone = purify(support::image_of(images, 1), {.seed = 1, .image_ids = {1}, .threads = 1});
  CHECK(support::largest_difference(alone, support::image_of(together, 1)) == 0);
}

TEST_CASE("the tiles' weights sum to one at any length") {
  for (const std::size_t stride : {1U, 8U, 32U, 512U}) {
    for (std::size_t length = 500; length < 2500; length += 37) {
      std::vector<double> sums(length);
      for (const auto& extent : iwmf::detail::cut_axis(length, stride)) {
        for (std::size_t i = 0; i < extent.length; ++i) sums.at(extent.start + i) += extent.weight(i);
      }
      CHECK(support::largest_difference(sums, std::vector(length, 1.0)) < 1e-12);
    }
  }
}
