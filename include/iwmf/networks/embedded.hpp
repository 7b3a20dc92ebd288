#pragma once
// A patch U-Net's weights as they stand in a header.

#include <array>
#include <iwmf/core/error.hpp>
#include <iwmf/core/float16.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace iwmf::detail {

struct EmbeddedTensor {
  const char* name;
  std::size_t first, size;
};

/// The weights are one run of big-endian float16 values in base64, cut into rows.
struct EmbeddedNetwork {
  static constexpr std::size_t row_length = 4000;

  std::span<const std::size_t> widths;
  std::span<const EmbeddedTensor> tensors;
  const char* const* rows;

  /// Eight digits hold three weights.
  [[nodiscard]] std::uint64_t triple(std::size_t index) const {
    static constexpr auto digits = [] {
      constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
      std::array<std::uint32_t, 128> table{};
      for (std::uint32_t i = 0; i < alphabet.size(); ++i) table[static_cast<unsigned char>(alphabet[i])] = i;
      return table;
    }();
    std::uint64_t bits = 0;
    for (const char digit : std::string_view(rows[8 * index / row_length] + 8 * index % row_length, 8))
      bits = bits << 6U | digits[static_cast<unsigned char>(digit)];
    return bits;
  }

  [[nodiscard]] std::vector<float> tensor(const std::string& name) const {
    for (const EmbeddedTensor& tensor : tensors) {
      if (name != tensor.name) continue;
      std::vector<float> values(tensor.size);
      std::uint64_t bits = 0;
      for (std::size_t i = 0, at = tensor.first; i < tensor.size; ++i, ++at) {
        if (i == 0 || at % 3 == 0) bits = triple(at / 3);
        values[i] = from_float16(static_cast<std::uint16_t>(bits >> (32 - at % 3 * 16)));
      }
      return values;
    }
    fail("the built-in network has no tensor ", name);
  }
};

}  // namespace iwmf::detail
