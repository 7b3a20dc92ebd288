#pragma once

#include <iwmf/core/random.hpp>
#include <string_view>

namespace iwmf {

/// An id for RunOptions::image_ids that depends on a name alone, and on the image's place in a file that holds many.
constexpr std::uint64_t image_id(std::string_view name, std::uint64_t index = 0) {
  std::uint64_t hash = 0xCBF29CE484222325;  // FNV-1a, which unlike std::hash is the same everywhere
  for (const char letter : name) hash = (hash ^ static_cast<std::uint8_t>(letter)) * 0x100000001B3;
  return detail::derive(hash, index, 0);
}

}  // namespace iwmf
