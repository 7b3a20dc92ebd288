#pragma once
// Small images run side by side. A large one runs alone on all the threads, so that only one is ever in memory.

#include <algorithm>
#include <iwmf/core/image.hpp>
#include <mutex>
#include <shared_mutex>

namespace purify {

inline bool is_large(iwmf::Size size) { return size.height * size.width > 1'000'000; }

class Cpus {
 public:
  Cpus(std::size_t threads, std::size_t workers) : threads_(threads), workers_(workers) {}

  struct Lease {
    std::size_t threads = 1;
    std::shared_lock<std::shared_mutex> shared{};
    std::unique_lock<std::shared_mutex> exclusive{};
  };

  /// Waits for all the threads, or for one worker's share of them.
  Lease take(bool all) {
    const std::lock_guard turn(queue_);  // or a stream of small images would keep a large one waiting
    if (all) return {.threads = threads_, .exclusive = std::unique_lock(in_use_)};
    return {.threads = std::max<std::size_t>(threads_ / workers_, 1), .shared = std::shared_lock(in_use_)};
  }

 private:
  std::size_t threads_, workers_;
  std::mutex queue_;
  std::shared_mutex in_use_;
};

}  // namespace purify
