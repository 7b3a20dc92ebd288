#include <iwmf/diffusion/reverse_sde.hpp>
#include <iwmf/diffusion/schedule.hpp>
#include <support/catch.hpp>

TEST_CASE("the schedules match diffusers'") {
  CHECK(std::abs(iwmf::Schedule::linear().alpha_bar(500) - 0.0777967) < 1e-6);
  CHECK(std::abs(iwmf::Schedule::scaled_linear().alpha_bar(500) - 0.2763325) < 1e-6);
  CHECK(std::abs(iwmf::Schedule::cosine().alpha_bar(500) - 0.4922850) < 1e-6);
  CHECK(iwmf::Schedule::cosine().beta(999) == 0.999);
  CHECK(iwmf::Schedule({0.5, 0.75}).alpha_bar(1) == 0.125);
}

TEST_CASE("n steps asked are n distinct timesteps") {
  const iwmf::Schedule schedule;
  for (int steps = 1; steps <= 1000; steps += 13) {
    for (const auto& list :
         {iwmf::sampling_timesteps(schedule, steps), iwmf::purifying_timesteps(schedule, 1, steps)}) {
      CHECK(list.size() == static_cast<std::size_t>(steps));
      CHECK(std::adjacent_find(list.begin(), list.end(), std::less_equal()) == list.end());
      CHECK(list.back() >= 0);
    }
  }
  CHECK(iwmf::purifying_timesteps(schedule, 0.1, 4) == iwmf::Timesteps{99, 74, 49, 24});
}

TEST_CASE("the forward SDE of the usual schedule has DiffPure's constants") {
  const iwmf::VpSde sde;
  for (const double time : {0.0, 0.001, 0.37, 1.0}) {
    CHECK(std::abs(sde.beta(time) - (0.1 + 19.9 * time)) < 1e-10);
    CHECK(std::abs(sde.deviation(time) - std::sqrt(1 - std::exp(-9.95 * time * time - 0.1 * time))) < 1e-10);
  }
}

TEST_CASE("the forward SDE follows any other schedule") {
  for (const auto& schedule : {iwmf::Schedule::cosine(), iwmf::Schedule::scaled_linear()}) {
    for (const int t : {99, 499}) {
      CHECK(std::abs(iwmf::VpSde(schedule).deviation((t + 1) / 1000.0) - std::sqrt(1 - schedule.alpha_bar(t))) < 2e-3);
    }
  }
}
