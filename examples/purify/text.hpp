#pragma once
// Messages, and the failures that carry them.

#include <iwmf/core/error.hpp>
#include <sstream>

namespace purify {

template <class... Parts>
std::string join(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

/// Exit status 1.
template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw iwmf::Error(join(parts...));
}

/// Exit status 2.
template <class... Parts>
[[noreturn]] void wrong_usage(const Parts&... parts) {
  throw iwmf::Error(iwmf::ErrorKind::bad_setting, join(parts...));
}

}  // namespace purify
