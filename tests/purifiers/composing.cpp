#include <iwmf/purifiers/composing.hpp>
#include <set>

#include "family.hpp"

namespace {
/// With a very wide prior it removes nothing, so a purifier over it only adds its noise.
Network passive_network() { return gaussian_network({}, 1e9); }

template <class P>
double added_variance(const P& purify) {
  return support::variance(purify(support::flat_image({120, 120, 1}, 0.5), {.seed = 3}));
}
}  // namespace

TEST_CASE("stages, rounds and draws add independent noise") {
  const iwmf::OneShot once(passive_network(), {.sigma = 0.05});
  CHECK(std::abs(added_variance(once) / 0.0025 - 1) < 0.05);
  CHECK(std::abs(added_variance(iwmf::Chain(once, iwmf::Chain(once, once))) / 0.0025 - 3) < 0.15);
  CHECK(std::abs(0.0025 / added_variance(iwmf::MeanOfDraws(iwmf::MeanOfDraws(once, 2), 3)) - 6) < 0.3);
  const auto rounds = [](int count) {
    return added_variance(iwmf::DdimPurifier(passive_network(), {.strength = 0.02, .steps = 1, .rounds = count}));
  };
  CHECK(std::abs(rounds(3) / rounds(1) - 3) < 0.2);
}

TEST_CASE("no purifier uses a draw twice") {
  for (const auto& stage : diffusion_purifiers(gaussian_network())) {
    std::set<std::tuple<std::uint64_t, std::uint64_t, std::uint32_t, std::uint64_t>> seen;
    std::size_t draws = 0;
    const auto noise = [&](const iwmf::NoiseAddress& at) {
      seen.emplace(at.image_id, at.stream, at.step, at.position);
      ++draws;
      return 0.0;
    };
    std::ignore = iwmf::Chain(stage, stage).batch(support::random_batch(2, {3, 3, 3}), {.noise = noise});
    CHECK(draws >= 108);
    CHECK(seen.size() == draws);
  }
}

TEST_CASE("a batch that is moved in is purified where it lies, through every wrapper") {
  const iwmf::AnyPurifier<double> purify = iwmf::Chain(iwmf::Iwmf{}, iwmf::AnyPurifier<double>(iwmf::Iwmf{}));
  iwmf::Batch<double> images = support::random_batch(2, {9, 9, 3});
  const auto of_a_copy = purify.batch(images, {.seed = 1});
  const double* place = images.data();
  const auto moved = purify.batch(std::move(images), {.seed = 1});
  CHECK(moved.data() == place);
  CHECK(moved == of_a_copy);
}

TEST_CASE("a user's own purifier chains, in order, and its shape is checked") {
  struct Fill {
    iwmf::Shape shape;
    iwmf::Image<float> operator()(const iwmf::Image<float>&, const iwmf::RunOptions&) const {
      return support::flat_image(shape, 0.25);
    }
    [[nodiscard]] iwmf::Batch<float> batch(const iwmf::Batch<float>&, const iwmf::RunOptions&) const {
      return support::batch_of(support::flat_image(shape, 0.25));
    }
  };
  const auto image = support::random_image({4, 4, 1});
  const iwmf::OneShot noisy(passive_network());
  CHECK(support::variance(iwmf::Chain(noisy, Fill{{4, 4, 1}})(image)) == 0);
  CHECK(support::variance(iwmf::Chain(Fill{{4, 4, 1}}, noisy)(image)) > 0);
  CHECK_THROWS_WITH(iwmf::Chain(Fill{{2, 2, 1}})(image), mentions("returned 1 x 2 x 2 x 1"));
}

TEST_CASE("a majority vote counts independent draws") {
  const iwmf::OneShot noisy(passive_network(), {.sigma = 0.1});
  const auto decide = [](const iwmf::Image<float>& image) {
    return std::string(image(0, 0, 0) > 0.6F ? "bright" : "dark");
  };
  const auto vote = iwmf::majority_vote(noisy, support::flat_image({1, 1, 1}, 0.5), decide, 2000, {.seed = 1});
  CHECK(vote.answer == "dark");
  CHECK(vote.draws == 2000);
  CHECK(std::abs(vote.votes / 2000.0 - 0.8413) < 0.03);  // one deviation
}
