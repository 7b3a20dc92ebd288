// Plugs your own score network into the purifiers, as a lambda and as a class.

#include <iostream>
#include <iwmf/diffusion/adapters.hpp>
#include <iwmf/purifiers/diffpure.hpp>

/// A stand-in for a real model: it believes that every image is mid-grey, give or take 0.05.
class GreyNetwork {
 public:
  using Scalar = float;

  [[nodiscard]] const iwmf::Schedule& schedule() const { return schedule_; }

  void predict(const iwmf::Batch<float>& x, int timestep, iwmf::Prediction<float>& out,
               iwmf::Context& /*context*/) const {
    const double a = schedule_.alpha_bar(timestep);
    out.noise = x * static_cast<float>(std::sqrt(1 - a) / (0.01 * a + 1 - a));
  }

 private:
  iwmf::Schedule schedule_ = iwmf::Schedule::cosine();
};

int main() {
  // The same belief as a lambda, which returns the clean image in place of the noise.
  const iwmf::Schedule schedule = iwmf::Schedule::cosine();
  const auto lambda = iwmf::make_network(
      [schedule](const iwmf::Batch<float>& x, int timestep) {
        const double a = schedule.alpha_bar(timestep);
        return iwmf::Batch<float>(x * static_cast<float>(0.01 * std::sqrt(a) / (0.01 * a + 1 - a)));
      },
      {.schedule = schedule, .prediction = iwmf::PredictionType::clean});

  auto image = iwmf::Image<float>::from_shape({16, 16, 3});
  image.fill(0.5F);
  image(8, 8, 0) = 1;  // the attack

  const iwmf::DiffPureSettings settings{.strength = 0.3};
  const float by_class = iwmf::DiffPure(GreyNetwork(), settings)(image, {.seed = 1})(8, 8, 0);
  const float by_lambda = iwmf::DiffPure(lambda, settings)(image, {.seed = 1})(8, 8, 0);
  std::cout << "A pixel of 1 became " << by_class << " with the class, and " << by_lambda << " with the lambda\n";
  return by_class < 0.7F && std::abs(by_class - by_lambda) < 1e-3F ? 0 : 1;
}
