#pragma once
// One call's options, and how they are made definite and shared out among its parts.

#include <cstdint>
#include <functional>
#include <iwmf/core/error.hpp>
#include <iwmf/core/random.hpp>
#include <iwmf/core/scratch.hpp>
#include <numeric>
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
  /// False runs IWMF-Diff without its student, whatever the settings say.
  bool distilled = true;
};

namespace detail {

/// The options with a seed and an id for each image. Callbacks refer to the caller's, so that they keep their state.
inline RunOptions settled(const RunOptions& options, std::size_t images) {
  RunOptions result = options;
  if (!options.seed) result.seed = fresh_seed();
  if (options.on_step) result.on_step = std::cref(options.on_step);
  if (options.stop) result.stop = std::cref(options.stop);
  if (options.noise) result.noise = std::cref(options.noise);
  if (result.image_ids.empty()) {
    result.image_ids.resize(images);
    std::iota(result.image_ids.begin(), result.image_ids.end(), std::uint64_t{0});
  }
  if (result.image_ids.size() != images)
    fail(ErrorKind::bad_setting, "got ", result.image_ids.size(), " image_ids for ", images, " images");
  return result;
}

/// A call made of smaller calls, one after another: each has its own stream, and their progress adds up.
class CallInParts {
 public:
  CallInParts(const RunOptions& settled_options, std::size_t network_calls)
      : options_(settled_options), total_(network_calls) {}

  RunOptions part(Branch branch, std::size_t index) {
    if (options_.stop && options_.stop()) throw Stopped();
    RunOptions part = options_;
    part.stream = substream(options_.stream, branch, index);
    if (part.scratch == nullptr) part.scratch = &scratch_;
    if (options_.on_step) {
      part.on_step = [this, before = done_](const Progress& progress) {
        done_ = before + progress.done;
        options_.on_step({done_, std::max(total_, before + progress.total)});  // a user's stage may not know its cost
      };
    }
    return part;
  }

 private:
  const RunOptions& options_;
  std::size_t done_ = 0, total_;
  Scratch scratch_;
};

}  // namespace detail
}  // namespace iwmf
