#pragma once
// Errors, their messages, and the checks of a number.

#include <bit>
#include <cstdint>
#include <iomanip>
#include <iwmf/core/compiler.hpp>
#include <limits>
#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace iwmf {

/// What a caller can do about a failure. It becomes the exit status, the C status and the Python exception.
enum class ErrorKind { bad_setting = 1, bad_input, bad_model, io, stopped, out_of_memory };

/// Every failure of the library. The message is one line: what was wrong, and with which value or file.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_ = ErrorKind::bad_input;
};

/// Thrown by a call whose `stop` check returned true.
class Stopped : public Error {
 public:
  Stopped() : Error(ErrorKind::stopped, "stopped before the work was finished") {}
};

namespace detail {

// Tests of floating-point values by their bits. Under -ffast-math a compiler drops every ordinary test for NaN.

/// An integer that sorts as the value does, with NaN beyond the infinities.
template <class T>
auto ordinal(T value) {
  constexpr bool narrow = sizeof(T) == sizeof(float);
  using Bits = std::conditional_t<narrow, std::int32_t, std::int64_t>;
  const auto bits = std::bit_cast<Bits>(static_cast<std::conditional_t<narrow, float, double>>(value));
  const Bits sign = bits >> std::numeric_limits<Bits>::digits;
  return ((bits & std::numeric_limits<Bits>::max()) ^ sign) - sign;
}

/// False for NaN.
template <class T>
bool within(T value, std::type_identity_t<T> low, std::type_identity_t<T> high) {
  asm("" : "+m"(value));  // hides from the compiler what it assumes of the value
  return ordinal(value) >= ordinal(low) && ordinal(value) <= ordinal(high);
}

inline bool is_finite(double value) {
  return within(value, std::numeric_limits<double>::lowest(), std::numeric_limits<double>::max());
}

inline bool is_nan(double value) {
  constexpr std::int64_t infinity = 0x7FF0000000000000;
  asm("" : "+m"(value));
  return ordinal(value) > infinity || ordinal(value) < -infinity;
}

/// Refers to anything printable. Erasing the type compiles the stream once, not once for every message.
struct TextPart {
  const void* value = nullptr;
  void (*print)(std::ostream&, const void*) = nullptr;
  std::ios_base& (*manipulator)(std::ios_base&) = nullptr;

  template <class T>
  TextPart(const T& part) : value(&part), print(print_as<T>) {}
  TextPart(const char* text)
      : value(text), print([](std::ostream& out, const void* erased) { out << static_cast<const char*>(erased); }) {}
  TextPart(std::ios_base& (*setting)(std::ios_base&)) : manipulator(setting) {}

  template <class T>
  static void print_as(std::ostream& out, const void* erased) {
    out << *static_cast<const T*>(erased);
  }
};

[[gnu::cold]] inline std::string join_parts(std::initializer_list<TextPart> parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  for (const TextPart& part : parts) {
    if (part.print != nullptr) part.print(text, part.value);
    if (part.manipulator != nullptr) text << part.manipulator;
  }
  return text.str();
}

[[noreturn, gnu::cold]] inline void fail_with(ErrorKind kind, std::initializer_list<TextPart> parts) {
  throw Error(kind, join_parts(parts));
}

template <class... Parts>
std::string join(const Parts&... parts) {
  return join_parts({parts...});
}

template <class... Parts>
[[noreturn]] void fail(ErrorKind kind, const Parts&... parts) {
  fail_with(kind, {parts...});
}

/// Without a kind, the input is at fault.
template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  fail_with(ErrorKind::bad_input, {parts...});
}

/// Runs `work` on a model. What would be a bad input or setting elsewhere is then the model's fault.
template <class Work>
auto blaming_the_model(const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::bad_input && error.kind() != ErrorKind::bad_setting) throw;
    fail(ErrorKind::bad_model, error.what());
  }
}

/// "112 x 112 x 3"
template <class Extents>
[[gnu::cold]] std::string shape_text(const Extents& shape) {
  std::string text;
  for (const auto extent : shape) text += (text.empty() ? "" : " x ") + std::to_string(extent);
  return text.empty() ? "a scalar" : text;
}

/// Refuses a setting outside [low, high], and NaN.
inline void check_range(std::string_view name, double value, double low, double high) {
  if (!within(value, low, high)) {
    fail(ErrorKind::bad_setting, name, " must be between ", std::setprecision(10), low, " and ", high, ", but is ",
         value);
  }
}

}  // namespace detail
}  // namespace iwmf
