#pragma once

#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>

namespace iwmf {

/// Every failure of the library. The message is one line: what was wrong, and with which value or file.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Thrown by a call whose `stop` check returned true.
class Stopped : public Error {
 public:
  Stopped() : Error("stopped before the work was finished") {}
};

namespace detail {

template <class... Parts>
std::string join(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw Error(join(parts...));
}

/// "112 x 112 x 3"
template <class Extents>
std::string shape_text(const Extents& shape) {
  std::string text;
  for (const auto extent : shape) text += (text.empty() ? "" : " x ") + std::to_string(extent);
  return text.empty() ? "a scalar" : text;
}

/// Refuses a setting outside [low, high], and NaN.
inline void check_range(const char* name, double value, double low, double high) {
  if (!(value >= low && value <= high)) fail(name, " must be between ", low, " and ", high, ", but is ", value);
}

}  // namespace detail
}  // namespace iwmf
