#pragma once
// Messages, and the failures that carry them.

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <iwmf/core/error.hpp>
#include <optional>
#include <sstream>

namespace purify {

template <class... Parts>
std::string join(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

inline std::string trimmed(std::string_view text, std::string_view padding = " \t\r\n") {
  const std::size_t first = text.find_first_not_of(padding);
  if (first == std::string_view::npos) return "";
  return std::string(text.substr(first, text.find_last_not_of(padding) + 1 - first));
}

inline std::optional<std::uint64_t> whole_number(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

inline std::string flag_for(std::string_view name) {
  std::string flag = join("--", name);
  std::replace(flag.begin(), flag.end(), '_', '-');
  return flag;
}

/// The library's advice names a field of its options, which is a flag here.
inline void replace_last(std::string& message, std::string_view phrase, std::string_view flag) {
  if (const std::size_t at = message.rfind(phrase); at != std::string::npos) message.replace(at, phrase.size(), flag);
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
