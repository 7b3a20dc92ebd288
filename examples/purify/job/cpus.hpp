#pragma once
// Small images run side by side. A large one runs alone on all the threads, so that only one is ever in memory.

#include <algorithm>
#include <future>
#include <iwmf/core/image.hpp>
#include <mutex>
#include <shared_mutex>
#include <vector>

namespace purify {

inline bool is_large(iwmf::Size size) { return size.height * size.width > 1'000'000; }

/// Runs `work` on this thread and `count - 1` more. The library's pool would stop at the number of CPUs.
template <class Work>
void on_threads(std::size_t count, const Work& work) {
  std::vector<std::future<void>> others;
  for (std::size_t i = 1; i < count; ++i) others.push_back(std::async(std::launch::async, work));
  work();
  for (auto& other : others) other.get();
}

class Cpus {
 public:
  /// `images` is how many may be in hand at once, which for a device is more than there are threads.
  Cpus(std::size_t threads, std::size_t images, std::size_t workers)
      : threads_(threads), images_(images), workers_(workers) {}

  struct Lease {
    std::size_t threads = 1, images = 1;
    std::shared_lock<std::shared_mutex> shared{};
    std::unique_lock<std::shared_mutex> exclusive{};
  };

  /// Waits for all the threads, or for one worker's share of them.
  Lease take(bool all) {
    const std::lock_guard turn(queue_);  // or a stream of small images would keep a large one waiting
    if (all) return {.threads = threads_, .images = images_, .exclusive = std::unique_lock(in_use_)};
    return {.threads = std::max<std::size_t>(threads_ / workers_, 1),
            .images = std::max<std::size_t>(images_ / workers_, 1),
            .shared = std::shared_lock(in_use_)};
  }

 private:
  std::size_t threads_, images_, workers_;
  std::mutex queue_;
  std::shared_mutex in_use_;
};

}  // namespace purify
