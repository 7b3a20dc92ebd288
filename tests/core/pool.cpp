// The pool among a server's habits: forking, and short calls beside a long one.

#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <future>
#include <iwmf/core/team.hpp>
#include <iwmf/filter/iwmf.hpp>
#include <support/catch.hpp>
#include <support/values.hpp>

/// ThreadSanitizer would otherwise kill a forked child that starts a thread.
extern "C" const char* __tsan_default_options() { return "die_after_fork=0"; }  // NOLINT(bugprone-reserved-identifier)

namespace {

/// Whether a second thread joins a loop whose first task waits for it.
bool gets_help() {
  const auto give_up = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  std::atomic<bool> helped = false;
  iwmf::for_each_in_parallel(2, 2, [&](std::size_t, std::size_t member) {
    if (member != 0) helped = true;
    while (!helped && std::chrono::steady_clock::now() < give_up) std::this_thread::yield();
  });
  return helped;
}

bool many_calls_give_one_result() {
  const auto images = support::random_batch(2, {4, 4, 1});
  const auto expected = iwmf::Iwmf().batch(images, {.seed = 1, .threads = 1});
  for (int call = 0; call < 10'000; ++call) {
    if (support::largest_difference(iwmf::Iwmf().batch(images, {.seed = 1}), expected) != 0) return false;
  }
  return true;
}

template <class Check>
bool holds_in_a_child(const Check& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(300);  // a hang must fail the test
    _exit(check() ? 0 : 1);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

/// Holds every helper of the pool for as long as it lives.
class LongCall {
 public:
  LongCall() {
    while (inside_ < iwmf::available_cpus()) std::this_thread::yield();
  }
  LongCall(const LongCall&) = delete;
  LongCall& operator=(const LongCall&) = delete;
  ~LongCall() { release_.set_value(); }

 private:
  std::atomic<std::size_t> inside_ = 0;
  std::promise<void> release_;
  std::shared_future<void> released_ = release_.get_future();
  std::future<void> call_ = std::async(std::launch::async, [this] {
    iwmf::for_each_in_parallel(iwmf::available_cpus(), 0, [this](std::size_t, std::size_t) {
      ++inside_;
      std::shared_future(released_).wait();
    });
  });
};

}  // namespace

TEST_CASE("short calls do not wait for a long one, and get help again after it") {
  {
    const LongCall long_call;
    CHECK(many_calls_give_one_result());
  }
  CHECK((iwmf::available_cpus() == 1 || gets_help()));
}

TEST_CASE("a forked child has helpers of its own, even if the parent's were busy", "[fork]") {
  const auto works = [] { return many_calls_give_one_result() && (iwmf::available_cpus() == 1 || gets_help()); };
  REQUIRE(works());
  CHECK(holds_in_a_child([&] { return works() && holds_in_a_child(works); }));
  const LongCall long_call;
  CHECK(holds_in_a_child(works));
}

#ifdef __linux__
TEST_CASE("a forked child counts the CPUs that it is pinned to", "[fork]") {
  REQUIRE(iwmf::available_cpus() >= 1);
  CHECK(holds_in_a_child([] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(static_cast<std::size_t>(sched_getcpu()), &one);
    return sched_setaffinity(0, sizeof one, &one) == 0 && iwmf::available_cpus() == 1;
  }));
}
#endif
