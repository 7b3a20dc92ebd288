#include <iwmf/purifiers/certify.hpp>

#include "family.hpp"

TEST_CASE("the confidence bound and the quantile match SciPy") {
  CHECK(std::abs(iwmf::detail::clopper_pearson_lower(900, 1000, 0.001) - 0.86746401803) < 1e-9);
  CHECK(std::abs(iwmf::detail::clopper_pearson_lower(3, 10, 0.05) - 0.08726443391) < 1e-9);
  CHECK(std::abs(iwmf::detail::clopper_pearson_lower(100'000, 100'000, 0.001) - std::pow(0.001, 1e-5)) < 1e-12);
  CHECK(std::abs(iwmf::detail::normal_quantile(0.975) - 1.959963985) < 1e-8);
}

TEST_CASE("on a linear classifier, certify comes close to the true radius and rarely exceeds it") {
  // The denoiser and both resizes are linear and keep the mean, so the smoothed decision is a half-space.
  const auto size =
      GENERATE(std::optional<iwmf::Size>(), std::optional(iwmf::Size{4, 4}), std::optional(iwmf::Size{1, 1}));
  const iwmf::OneShot denoiser(gaussian_network({.size = size}, 0.02), {.sigma = 0.2});
  const auto bright = [](const iwmf::Image<float>& image) { return support::mean(image) > 0.5; };
  const auto image = support::flat_image({2, 2, 1}, 0.6);
  const double true_radius = 0.1 * 2;  // the distance to the plane where four pixels have a mean of 0.5

  const auto certificate = iwmf::certify(denoiser, image, bright, {.draws = 10'000}, {.seed = 1});
  CHECK(certificate.answer == std::optional(true));
  CHECK(certificate.radius > 0.92 * true_radius);
  CHECK(certificate.radius <= true_radius);

  int too_large = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    too_large += iwmf::certify(denoiser, image, bright, {5, 60, 0.2}, {.seed = seed}).radius > true_radius ? 1 : 0;
  }
  CHECK(too_large > 0);
  CHECK(too_large <= 28);  // two deviations above alpha
}

TEST_CASE("certify abstains on the boundary, and refuses what it cannot vouch for") {
  const iwmf::OneShot denoiser(gaussian_network());
  const auto bright = [](const iwmf::Image<float>& image) { return support::mean(image) > 0.5; };
  const auto certificate = iwmf::certify(denoiser, support::flat_image({2, 2, 1}, 0.5), bright, {}, {.seed = 1});
  CHECK(!certificate.answer);
  CHECK(certificate.radius == 0);
  CHECK_THROWS_WITH(iwmf::certify(denoiser, support::flat_image({2, 2, 4}, 0.5), bright),
                    mentions("alpha, which gets no noise"));
  CHECK_THROWS_WITH(iwmf::certify(denoiser, support::flat_image({2, 2, 1}, 0.5), bright, {.alpha = 0}),
                    mentions("alpha must be"));
}
