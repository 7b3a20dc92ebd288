#pragma once

#include <unistd.h>

#include <iostream>
#include <string>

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

}  // namespace purify
