#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iomanip>
#include <iostream>

#include "../text.hpp"

namespace purify {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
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

/// One line on standard error, redrawn in place. For one thread at a time.
class ProgressBar {
 public:
  ProgressBar(std::size_t total, bool shown) : total_(total), shown_(shown) {}

  void advance(double files) {
    constexpr double redraw_seconds = 0.1;
    done_ += files;
    const double now = watch_.seconds();
    if (!shown_ || done_ <= 0 || total_ == 0 || (on_screen_ && now < drawn_at_ + redraw_seconds)) return;
    std::cerr << '\r' + progress_text(done_, total_, now) + "\x1B[K";
    drawn_at_ = now;
    on_screen_ = true;
  }

  /// A file that takes no work leaves the total, so that it does not flatter the rate.
  void leave_out() { total_ -= std::min<std::size_t>(total_, 1); }
  void add_to_total() { ++total_; }

  /// Makes room for other text.
  void erase() {
    if (on_screen_) std::cerr << "\r\x1B[K";
    on_screen_ = false;
  }

 private:
  Stopwatch watch_;
  std::size_t total_;
  double done_ = 0, drawn_at_ = 0;
  bool shown_, on_screen_ = false;
};

}  // namespace purify
