#pragma once

#include <cstdint>
#include <functional>
#include <iwmf/core/scratch.hpp>
#include <optional>
#include <vector>

namespace iwmf {

/// Counted in network calls, once for each image and tile.
struct Progress {
  std::size_t done = 0;
  std::size_t total = 0;
};

/// Names one Gaussian draw.
struct NoiseAddress {
  std::uint64_t image_id = 0;
  std::uint64_t stream = 0;
  std::uint32_t step = 0;      ///< 0 is a sampler's first draw, and k the draw of its k-th step.
  std::uint64_t position = 0;  ///< (row * width + column) * channels + channel, in the whole image.
};

/// The options of one call.
struct RunOptions {
  /// Unset, it comes from the operating system. An attacker who knows the seed faces a deterministic defence.
  std::optional<std::uint64_t> seed{};
  /// One for each image; by default 0, 1, 2... An image's random numbers depend on its id, not on its place.
  std::vector<std::uint64_t> image_ids{};
  /// The most threads to use; 0 for all the CPUs.
  std::size_t threads = 0;
  /// Runs on the calling thread after each network call.
  std::function<void(const Progress&)> on_step{};
  /// Polled on the calling thread. When it returns true, the call throws Stopped.
  std::function<bool()> stop{};
  /// Calls with one seed and different streams are independent.
  std::uint64_t stream = 0;
  /// Replaces the Gaussian noise, for tests.
  std::function<double(const NoiseAddress&)> noise{};
  /// Memory to reuse between calls. Two calls may not use one at the same time.
  Scratch* scratch = nullptr;
  /// The images are already at the size that the model takes: purify at that scale alone, whatever the settings say.
  bool single_scale = false;
};

}  // namespace iwmf
