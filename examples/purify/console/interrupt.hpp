#pragma once
// Ctrl-C stops a job between network calls, so that no temporary file is left. A second one stops it at once.

#include <atomic>
#include <csignal>

namespace purify {

inline std::atomic<int> caught_signal = 0;

inline bool interrupted() { return caught_signal != 0; }

inline void catch_interrupts() {
  const auto remember = [](int number) {
    caught_signal = number;
    std::signal(number, SIG_DFL);
  };
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, remember);
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file size then fails one write, not the job
}

/// Dies of the signal that was caught, which is how a shell knows to stop its script too.
inline void pass_on_interrupt() { std::raise(caught_signal); }

}  // namespace purify
