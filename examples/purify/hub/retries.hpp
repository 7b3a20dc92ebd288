#pragma once
// Waiting out the failures that pass, on huggingface_hub's timetable.

#include "../hub.hpp"
#include "status_line.hpp"

namespace purify::hub {

/// The answer broke off, or the server is busy.
class PassingFailure : public iwmf::Error {
 public:
  explicit PassingFailure(const std::string& message, std::uint64_t asked_seconds = 0)
      : Error(iwmf::ErrorKind::io, message), asked_seconds_(asked_seconds) {}

  /// How long the server said to wait; 0 if it did not.
  [[nodiscard]] std::uint64_t asked_seconds() const { return asked_seconds_; }

 private:
  std::uint64_t asked_seconds_;
};

/// Counts the failures in a row of one request.
class Retries {
 public:
  explicit Retries(const Wait& wait) : wait_(wait) {}

  /// Returns when it is time for another try, or gives up.
  void wait_after(const PassingFailure& failure) {
    constexpr unsigned max_retries = 5;
    constexpr std::uint64_t max_asked_seconds = 600;  // the Hub counts requests over five minutes
    const std::uint64_t asked = failure.asked_seconds();
    if (asked > max_asked_seconds) {
      // A recent libcurl reports any longer wait as six hours.
      fail_io(failure.what(), "; it asks for a wait of at least ", asked, " s, so run the command again then");
    }
    if (failures_ == max_retries) {
      fail_io(failure.what(), "; after ", max_retries + 1, " tries, run the command again to resume");
    }
    const std::uint64_t seconds = asked != 0 ? asked + 1 : std::min(1U << failures_, 8U);
    ++failures_;
    StatusLine line;
    line.show(join("waiting ", seconds, " s to ask the Hub again"));
    wait_(std::chrono::seconds(static_cast<std::int64_t>(seconds)));
  }

  void note_progress() { failures_ = 0; }

 private:
  const Wait& wait_;
  unsigned failures_ = 0;
};

template <class Work>
auto retrying(const Wait& wait, const Work& work) {
  for (Retries retries(wait);;) {
    try {
      return work();
    } catch (const PassingFailure& failure) {
      retries.wait_after(failure);
    }
  }
}

}  // namespace purify::hub
