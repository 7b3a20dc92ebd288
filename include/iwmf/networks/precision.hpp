#pragma once

#include <array>
#include <iwmf/core/compiler.hpp>
#include <string_view>

namespace iwmf {

/// What a U-Net's convolutions multiply in. The native kernels have float32 and int16; LibTorch has all but int16.
enum class Precision { float32, bfloat16, float16, int16 };

constexpr std::string_view name_of(Precision precision) {
  constexpr std::array<std::string_view, 4> names{"float32", "bfloat16", "float16", "int16"};
  return names.at(static_cast<std::size_t>(precision));
}

}  // namespace iwmf
