#pragma once
// Unpacks the built-in weights.

#include <iwmf/core/float16.hpp>
#include <iwmf/networks/builtin.hpp>
#include <iwmf/networks/builtin_weights.hpp>

namespace iwmf::detail {

/// The weights are one run of big-endian float16 values in base64.
inline float builtin_weight(std::size_t index) {
  static constexpr auto digits = [] {
    constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::array<std::uint32_t, 128> table{};
    for (std::uint32_t i = 0; i < alphabet.size(); ++i) table[static_cast<unsigned char>(alphabet[i])] = i;
    return table;
  }();
  const std::size_t first = index * 16 / 6;
  const std::size_t last = (index * 16 + 15) / 6;
  std::uint32_t bits = 0;
  for (std::size_t at = first; at <= last; ++at) {
    bits = bits << 6U |
           digits[static_cast<unsigned char>(builtin::rows[at / builtin::row_length][at % builtin::row_length])];
  }
  return from_float16(static_cast<std::uint16_t>(bits >> ((last + 1) * 6 - (index + 1) * 16)));
}

IWMF_DETAIL_HEAVY std::vector<float> builtin_tensor(const std::string& name,
                                                    const std::vector<std::size_t>& /*shape*/) {
  for (const builtin::Tensor& tensor : builtin::tensors) {
    if (name != tensor.name) continue;
    std::vector<float> values(tensor.size);
    for (std::size_t i = 0; i < tensor.size; ++i) values[i] = builtin_weight(tensor.first + i);
    return values;
  }
  fail("the built-in network has no tensor ", name);
}

IWMF_DETAIL_HEAVY UnetConfig builtin_config() {
  const double patch_area = static_cast<double>(builtin_tensor("conv_out.bias", {}).size()) / 3;
  return small_unet_config({std::begin(builtin::widths), std::end(builtin::widths)},
                           static_cast<std::size_t>(std::lround(std::sqrt(patch_area))));
}

}  // namespace iwmf::detail

IWMF_DETAIL_HEAVY std::map<std::string, std::vector<float>> iwmf::builtin_weights() {
  std::map<std::string, std::vector<float>> weights;
  for (const auto& tensor : detail::builtin::tensors) weights[tensor.name] = detail::builtin_tensor(tensor.name, {});
  return weights;
}
