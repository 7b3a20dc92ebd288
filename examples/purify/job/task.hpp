#pragma once

#include <iwmf/guard/verdict.hpp>

#include "../options.hpp"

namespace purify {

enum class Action { purify, keep_existing, copy, keep_copy, skip, refuse };

/// What to do with one file.
struct Task {
  fs::path input{};
  fs::path output{};
  Action action = Action::purify;
  std::optional<io::Format> format{};  ///< Of the output; unset if it follows from the input's.
  std::string name{};                  ///< Relative to INPUT. It selects the image's random numbers.
  std::size_t order = 0;               ///< Its place in the job.
  bool expected = false;               ///< Its name looks like an image's, so the progress bar has counted it.
  std::string refusal{};
  bool may_hold_images = false;  ///< Though it is copied or skipped.
  bool renamed = false;
};

struct Outcome {
  std::string error{};  ///< Empty for success.
  std::size_t images = 0;
  std::size_t network_calls = 0;
  std::vector<std::size_t> scales{};  ///< The shorter sides that its images were purified at, the finest first.
  double seconds = 0;
  double mean_squared_error = 0;
  std::vector<iwmf::Screening> screenings{};  ///< For each image, under --guard.
  double share_done = 0;                      ///< How much of the file the progress bar has shown.
};

}  // namespace purify
