#pragma once
// Tests of floating-point values by their bits. Under -ffast-math a compiler drops every ordinary test for NaN.

#include <bit>
#include <cstdint>
#include <iwmf/core/compiler.hpp>
#include <limits>
#include <type_traits>

namespace iwmf::detail {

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

}  // namespace iwmf::detail
