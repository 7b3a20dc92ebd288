#pragma once
// The 16-bit floating-point formats, by their bits.

#include <Eigen/Core>
#include <bit>
#include <cstdint>

namespace iwmf::detail {

inline float from_float16(std::uint16_t bits) { return static_cast<float>(Eigen::numext::bit_cast<Eigen::half>(bits)); }
inline std::uint16_t to_float16(float value) { return Eigen::numext::bit_cast<std::uint16_t>(Eigen::half(value)); }
inline float from_bfloat16(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }

}  // namespace iwmf::detail
