#pragma once
// Waiting out the failures that pass, on huggingface_hub's timetable.

#include "../hub.hpp"
#include "settings.hpp"

namespace purify::hub {

/// The answer broke off, or the server is busy.
struct PassingFailure : iwmf::Error {
  std::uint64_t asked_seconds;  ///< How long the server said to wait; 0 if it did not.

  explicit PassingFailure(const std::string& message, std::uint64_t asked = 0)
      : Error(iwmf::ErrorKind::io, message), asked_seconds(asked) {}
};

/// Tries for as long as `progress` reaches new heights, and a few times more.
template <class Work>
auto retrying(
    const Wait& wait, const Work& work, const std::function<std::uint64_t()>& progress = [] { return 0U; }) {
  constexpr unsigned max_retries = 5;
  constexpr std::uint64_t max_asked_seconds = 600;  // the Hub counts requests over five minutes
  for (std::uint64_t failures = 0, furthest = progress();; ++failures) {
    try {
      return work();
    } catch (const PassingFailure& failure) {
      const std::uint64_t asked = failure.asked_seconds;
      if (asked > max_asked_seconds) {  // a recent libcurl reports any longer wait as six hours
        fail_io(failure.what(), "; it asks for a wait of at least ", asked, " s, so run the command again then");
      }
      if (progress() > furthest) failures = 0;
      furthest = std::max(furthest, progress());
      if (failures == max_retries) {
        fail_io(failure.what(), "; after ", max_retries + 1, " tries, run the command again to resume");
      }
      const std::uint64_t seconds = asked != 0 ? asked + 1 : std::min(1U << failures, 8U);
      StatusLine line(shows_progress());
      line.show(join("waiting ", seconds, " s to ask the Hub again"));
      wait(std::chrono::seconds(static_cast<std::int64_t>(seconds)));
    }
  }
}

}  // namespace purify::hub
