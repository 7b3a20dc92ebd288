#pragma once

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <string>

#include "../text.hpp"

namespace purify {

/// One line on standard error if that is a terminal, redrawn in place and erased at the end.
class StatusLine {
 public:
  explicit StatusLine(bool wanted) : wanted_(wanted && isatty(STDERR_FILENO) == 1) {}
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { show(""); }

  void show(const std::string& text) {
    if (wanted_ && text != shown_) std::cerr << '\r' + (shown_ = text) + "\x1B[K";
  }

 private:
  std::string shown_;
  bool wanted_;
};

struct Stopwatch {
  using Clock = std::chrono::steady_clock;
  Clock::time_point start = Clock::now();

  [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - start).count(); }
};

/// "1:05", or "2:01:05"
inline std::string clock_text(double seconds) {
  const auto whole = std::llround(std::min(seconds, 1e9));
  const auto two_digits = [](auto value) { return join(std::setfill('0'), std::setw(2), value); };
  const std::string minutes =
      whole < 3600 ? std::to_string(whole / 60) : std::to_string(whole / 3600) + ":" + two_digits(whole / 60 % 60);
  return minutes + ":" + two_digits(whole % 60);
}

/// `done` counts files, with a fraction for those in hand.
inline std::string progress_text(double done, std::size_t total, double seconds) {
  constexpr std::size_t width = 20;
  const double share = std::min(1.0, done / static_cast<double>(total));
  const auto filled = static_cast<std::size_t>(share * width);
  const double rate = done / seconds;
  return join('[', std::string(filled, '#'), std::string(width - filled, '.'), "] ", static_cast<int>(100 * share),
              "%  ", static_cast<std::size_t>(done + 1e-6), '/', total, "  ", std::fixed, std::setprecision(1),
              rate < 1 ? 1 / rate : rate, rate < 1 ? " s/file  " : " files/s  ",
              clock_text(seconds * (1 - share) / share), " left");
}

}  // namespace purify
