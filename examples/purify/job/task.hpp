#pragma once

#include "../options.hpp"

namespace purify {

enum class Action { purify, keep_existing, copy, keep_copy, skip, refuse };
inline constexpr std::size_t action_count = static_cast<std::size_t>(Action::refuse) + 1;

/// What to do with one file.
struct Task {
  fs::path input{};
  fs::path output{};
  Action action = Action::purify;
  std::optional<io::Format> format{};  ///< Of the output; unset for the input's own.
  std::string name{};                  ///< Relative to INPUT. It selects the image's random numbers.
  std::size_t order = 0;               ///< Its place in the job.
  bool expected = false;               ///< Its name looks like an image's, so the progress bar has counted it.
  std::string refusal{};
};

struct Outcome {
  std::string error;  ///< Empty for success.
  std::size_t images = 0;
  std::size_t network_calls = 0;
  double seconds = 0;
  double mean_squared_error = 0;
  double share_done = 0;  ///< How much of the file the progress bar has shown.
};

/// FNV-1a, which unlike std::hash is the same everywhere.
inline std::uint64_t name_hash(std::string_view name) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const std::uint8_t byte : io::as_bytes(name)) hash = (hash ^ byte) * 0x100000001B3;
  return hash;
}

}  // namespace purify
