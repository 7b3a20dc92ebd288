#include <filesystem>
#include <iwmf/core/error.hpp>
#include <iwmf/core/random.hpp>
#include <iwmf/core/scratch.hpp>
#include <iwmf/core/team.hpp>
#include <support/catch.hpp>

TEST_CASE("a team runs every task once, also when teams nest") {
  std::vector<int> runs(2000);
  iwmf::detail::Team outer(0);
  outer.for_each(20, [&](std::size_t i, std::size_t) {
    iwmf::detail::Team inner(0);
    for (std::size_t loop = 0; loop < 10; ++loop) {
      inner.for_each(10, [&](std::size_t j, std::size_t) { ++runs[i * 100 + loop * 10 + j]; });
    }
  });
  CHECK(runs == std::vector(2000, 1));
}

TEST_CASE("a task's error reaches the caller, and the team stays usable") {
  iwmf::detail::Team team(0);
  const auto failing = [](std::size_t i, std::size_t) {
    if (i == 77) iwmf::detail::fail("task ", i);
  };
  CHECK_THROWS_WITH(team.for_each(100, failing), "task 77");
  CHECK_NOTHROW(team.for_each(50, failing));
}

TEST_CASE("the tightest quota of a container and its parents limits the CPUs") {
  const auto root = std::filesystem::temp_directory_path() / iwmf::detail::join("iwmf-", iwmf::detail::fresh_seed());
  std::filesystem::create_directories(root / "pod/container");
  std::filesystem::create_directories(root / "old");
  std::ofstream(root / "pod/container/cpu.max") << "max 100000\n";
  std::ofstream(root / "pod/cpu.max") << "250000 100000\n";
  std::ofstream(root / "old/cpu.cfs_quota_us") << "50000\n";
  std::ofstream(root / "old/cpu.cfs_period_us") << "100000\n";
  CHECK(iwmf::detail::cpu_quota(root.string(), "/pod/container", 64) == 2.5);
  CHECK(iwmf::detail::cpu_quota(root.string(), "/pod/container", 2) == 2);
  CHECK(iwmf::detail::cpu_quota(root.string(), "/old", 64) == 0.5);
  CHECK(iwmf::detail::cpu_quota(root.string(), "/", 64) == 64);
  std::filesystem::remove_all(root);
}

TEST_CASE("scratch memory is aligned, never lent twice, and reused") {
  iwmf::Scratch scratch;
  auto first = scratch.borrow(1000);
  const float* address = first.get();
  CHECK(reinterpret_cast<std::uintptr_t>(address) % 64 == 0);
  CHECK(scratch.borrow(1000).get() != address);
  first.reset();
  CHECK(scratch.borrow(900).get() == address);
}

TEST_CASE("a large buffer is lent in parts that never overlap, and is whole again afterwards") {
  constexpr std::size_t unit = 1 << 18;
  iwmf::Scratch scratch;
  const float* const whole = scratch.borrow(8 * unit).get();
  std::vector<std::pair<std::shared_ptr<float>, std::size_t>> loans;
  for (const std::size_t units : {1U, 3U, 2U, 1U}) {
    const auto loan = scratch.borrow(units * unit);
    CHECK((loan.get() >= whole && loan.get() + units * unit <= whole + 8 * unit));
    for (const auto& [other, size] : loans)
      CHECK((loan.get() >= other.get() + size || other.get() >= loan.get() + units * unit));
    loans.emplace_back(loan, units * unit);
  }
  for (const std::size_t index : {2U, 0U, 3U, 1U}) loans[index].first.reset();
  CHECK(scratch.borrow(8 * unit).get() == whole);
}
