#include <iwmf/filter/iwmf.hpp>
#include <support/catch.hpp>
#include <support/vectors.hpp>

namespace {

using support::largest_difference;

std::vector<iwmf::Corner> random_corners(const iwmf::Shape& shape, std::size_t side, std::size_t count) {
  std::mt19937 engine(3);
  std::vector<iwmf::Corner> corners(count);
  for (auto& corner : corners) corner = {engine() % (shape[0] - side + 1), engine() % (shape[1] - side + 1)};
  return corners;
}

iwmf::Image<double> naive_filter(iwmf::Image<double> image, std::size_t side,
                                 const std::vector<iwmf::Corner>& corners) {
  for (const auto [top, left] : corners) {
    for (std::size_t c = 0; c < image.shape(2); ++c) {
      double sum = 0;
      for (std::size_t i = 0; i < side * side; ++i) sum += image(top + i / side, left + i % side, c);
      for (std::size_t i = 0; i < side * side; ++i)
        image(top + i / side, left + i % side, c) = sum / static_cast<double>(side * side);
    }
  }
  return image;
}

std::vector<double> channel(const iwmf::Image<double>& image, std::size_t c) {
  std::vector<double> values;
  for (std::size_t i = c; i < image.size(); i += image.shape(2)) values.push_back(image.data()[i]);
  return values;
}

}  // namespace

TEMPLATE_TEST_CASE("the filter matches its authors' code", "", float, double) {
  const int side = GENERATE(2, 3, 5);
  const std::string name = "iwmf_s" + std::to_string(side);
  const auto stored = support::read_vector<double, 2>(name + "_corners");
  std::vector<iwmf::Corner> corners;
  for (std::size_t i = 0; i < stored.shape(0); ++i) {
    corners.push_back({static_cast<std::size_t>(stored(i, 0)), static_cast<std::size_t>(stored(i, 1))});
  }
  const auto filtered = iwmf::apply_windows(support::read_vector<TestType>("image"), side, corners);
  CHECK(largest_difference(filtered, support::read_vector(name)) < support::vector_tolerance);
}

TEST_CASE("any window and channel count matches a naive filter, and reversed windows give the adjoint") {
  const int side = GENERATE(1, 2, 3, 4, 7);
  const iwmf::Shape shape{9, 7, GENERATE(1U, 2U, 3U, 5U)};
  auto corners = random_corners(shape, static_cast<std::size_t>(side), 30);
  const auto x = support::random_image<double>(shape, 1);
  const auto y = support::random_image<double>(shape, 2);
  const auto filtered = iwmf::apply_windows(x, side, corners);
  CHECK(largest_difference(filtered, naive_filter(x, static_cast<std::size_t>(side), corners)) < 1e-12);
  std::reverse(corners.begin(), corners.end());
  CHECK(std::abs(support::mean_product(filtered, y) - support::mean_product(x, iwmf::apply_windows(y, side, corners))) <
        1e-12);
}

TEST_CASE("the filter keeps each channel's sum and the input's range, at any size") {
  const auto positions = GENERATE(iwmf::WindowPositions::per_channel, iwmf::WindowPositions::shared);
  const iwmf::Shape shape =
      GENERATE(iwmf::Shape{1, 1, 3}, iwmf::Shape{1, 9, 1}, iwmf::Shape{2, 17, 3}, iwmf::Shape{60, 50, 5});
  const auto image = support::random_image<double>(shape, 1, 0.25, 0.75);
  const auto filtered = iwmf::Iwmf({.lambda = 0.9, .positions = positions})(image, {.seed = 1});
  CHECK(largest_difference(filtered, support::flat_image(shape, 0.5)) <= 0.25);
  for (std::size_t c = 0; c < shape[2]; ++c) {
    CHECK(std::abs(support::mean(channel(filtered, c)) - support::mean(channel(image, c))) < 1e-12);
  }
}

TEST_CASE("the share of untouched pixels is what uniform windows leave") {
  const auto image = support::random_image<double>({200, 200, 1});
  const auto filtered = iwmf::Iwmf({.lambda = 0.1})(image, {.seed = 1});
  double untouched = 0;
  support::for_each_pair(image, filtered, [&](double a, double b) { untouched += a == b ? 1 : 0; });
  CHECK(std::abs(untouched / 40000 - std::exp(-0.9)) < 0.015);
  CHECK(iwmf::Iwmf({.lambda = 0.29}).window_count({10, 10}) == 29);
}

TEST_CASE("an even window reaches the last row and column") {
  const auto image = support::random_image({4, 4, 1});
  CHECK(iwmf::Iwmf({.lambda = 10, .window = 2})(image, {.seed = 1})(3, 3, 0) != image(3, 3, 0));
}

TEST_CASE("channels share their windows only when asked to") {
  auto grey = support::random_image<double>({20, 20, 3});
  for (std::size_t i = 0; i < grey.size(); ++i) grey.data()[i] = grey.data()[i - i % 3];
  const auto shared = iwmf::Iwmf(iwmf::IwmfSettings::paper())(grey, {.seed = 1});
  const auto split = iwmf::Iwmf()(grey, {.seed = 1});
  CHECK(channel(shared, 0) == channel(shared, 2));
  CHECK(channel(split, 0) != channel(split, 2));
}

TEST_CASE("bad settings and corners are refused") {
  CHECK_THROWS_WITH(iwmf::Iwmf({.lambda = -1}), mentions("lambda"));
  CHECK_THROWS_WITH(iwmf::Iwmf({.lambda = std::nan("")}), mentions("lambda"));
  CHECK_THROWS_WITH(iwmf::Iwmf({.window = 0}), mentions("window"));
  const std::vector<iwmf::Corner> outside{{2, 0}};
  CHECK_THROWS_WITH(iwmf::apply_windows(support::random_image({4, 4, 1}), 3, outside), mentions("row 2"));
}
