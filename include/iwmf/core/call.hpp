#pragma once
// One call's options, made definite and shared out among its parts.

#include <iwmf/core/error.hpp>
#include <iwmf/core/random.hpp>
#include <iwmf/core/run_options.hpp>
#include <numeric>

namespace iwmf::detail {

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

}  // namespace iwmf::detail
