#include "purify/batching.hpp"

#include <iwmf/iwmf.hpp>

#include "support/catch.hpp"
#include "support/values.hpp"

TEST_CASE("the calls of many workers are joined, and each gets its own answer or error") {
  constexpr unsigned workers = 12;
  std::atomic<unsigned> started = 0;
  std::size_t largest = 0;
  const auto add_timestep = [&](iwmf::Batch<float> x, int timestep) {
    while (started < workers) std::this_thread::yield();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));  // the others queue meanwhile
    if (timestep == 2) throw iwmf::Error("no twos");
    largest = std::max(largest, x.shape(0));
    const iwmf::Batch<float> variance = x;
    for (float& value : x.storage()) value += static_cast<float>(timestep);
    return iwmf::Prediction<float>{x, variance};
  };
  const auto network = purify::in_batches(iwmf::make_network(add_timestep), 3);

  std::vector<std::future<double>> errors;
  for (unsigned i = 0; i < workers; ++i) {
    errors.push_back(std::async(std::launch::async, [&, i] {
      const auto x = support::random_batch(1, {i == 0 ? 3U : 2U, 2, 1}, i);
      iwmf::Prediction<float> out;
      iwmf::Context context;
      ++started;
      network.predict(x, static_cast<int>(i % 3), out, context);
      return support::largest_difference(out.variance, x) +
             std::abs(support::mean(out.noise) - support::mean(x) - i % 3);
    }));
  }
  for (unsigned i = 0; i < workers; ++i) {
    if (i % 3 == 2) {
      CHECK_THROWS_WITH(errors[i].get(), "no twos");
    } else {
      CHECK(errors[i].get() < 1e-6);
    }
  }
  CHECK((largest == 2 || largest == 3));
}

TEST_CASE("the default stays distilled in batches") {
  const auto image = support::random_image({16, 16, 3});
  const iwmf::IwmfDiff batched(purify::in_batches(iwmf::builtin_network(), 4));
  const iwmf::IwmfDiff plain(iwmf::builtin_network());
  CHECK(batched.settings().distilled);
  CHECK(support::largest_difference(batched(image, {.seed = 1}), plain(image, {.seed = 1})) == 0);
}
