// The library under a server's habits: many threads, and forking.

#include <sys/wait.h>
#include <unistd.h>

#include <c/handles.hpp>
#include <future>
#include <latch>

using namespace handles;

/// ThreadSanitizer would otherwise kill a forked child that starts a thread.
extern "C" const char* __tsan_default_options() { return "die_after_fork=0"; }  // NOLINT(bugprone-reserved-identifier)

TEST_CASE("threads share a purifier and its options, and each has its own message") {
  constexpr int count = 6;
  const Purifier purifier = create(nullptr);
  const Options options = seeded(7);
  std::latch all_failed(count);
  std::vector<std::future<std::pair<Bytes, std::string>>> results(count);
  for (std::size_t i = 0; i < count; ++i) {
    results[i] = std::async(std::launch::async, [&, i] {
      iwmf_purifier* none = nullptr;
      iwmf_purifier_create(std::to_string(i).c_str(), nullptr, nullptr, nullptr, &none);
      all_failed.arrive_and_wait();
      Bytes bytes = purify_square(i % 2 == 0 ? purifier : create(nullptr), options);
      return std::pair(std::move(bytes), std::string(iwmf_last_error()));
    });
  }
  const Bytes expected = purify_square(purifier, options);
  for (std::size_t i = 0; i < count; ++i) {
    const auto [bytes, message] = results[i].get();
    CHECK(bytes == expected);
    CHECK(message.ends_with("'" + std::to_string(i) + "'"));
  }
}

TEST_CASE("a forked child uses its parent's purifier, and makes its own") {
  const Purifier purifier = create(nullptr);
  const Bytes expected = purify_square(purifier, seeded(7));
  const pid_t child = fork();
  if (child == 0) {
    alarm(300);  // a hang must fail the test
    const bool same = purify_square(purifier, seeded(7)) == expected;
    _exit(same && purify_square(create(nullptr), seeded(7)) == expected ? 0 : 1);
  }
  int status = -1;
  CHECK(waitpid(child, &status, 0) == child);
  CHECK(status == 0);
}
