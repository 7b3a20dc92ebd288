#pragma once

#include <unistd.h>

#include <iostream>

#include "settings.hpp"

namespace purify::hub {

/// One line on a terminal, erased at the end.
class StatusLine {
 public:
  StatusLine() = default;
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { show(""); }

  void show(const std::string& text) {
    if (!wanted_ || text == shown_) return;
    shown_ = text;
    std::cerr << '\r' << text << "\x1B[K";
  }

 private:
  std::string shown_;
  bool wanted_ = isatty(STDERR_FILENO) == 1 && !is_true(variable("HF_HUB_DISABLE_PROGRESS_BARS"));
};

}  // namespace purify::hub
