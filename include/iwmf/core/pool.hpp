#pragma once
// The threads that all calls share. Nothing is ever queued: a call borrows the helpers that are free, or does without.

#include <condition_variable>
#include <functional>
#include <iwmf/core/cpu_count.hpp>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace iwmf::detail {

/// One turn of a polling loop.
inline void relax(unsigned& polls) {
  constexpr unsigned patience = 200;
  if (++polls > patience) std::this_thread::yield();
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

/// A thread, started when it is first borrowed.
class alignas(64) Helper {
 public:
  [[nodiscard]] bool try_to_borrow() { return !borrowed_ && !borrowed_.exchange(true); }
  void give_back() { borrowed_ = false; }

  /// For the borrower. The job may start late or never, since the next one replaces it.
  void offer(std::function<void()> job) {
    {
      const std::lock_guard lock(mutex_);
      job_ = std::move(job);
      offered_ = true;
    }
    wake_.notify_one();
    if (started_) return;
    try {
      std::thread([this] { serve(); }).detach();
      started_ = true;
    } catch (const std::system_error&) {
      return;  // the process may have no more threads, and the caller does the work itself
    }
  }

 private:
  [[noreturn]] void serve() {
    constexpr unsigned polls_before_sleep = 400;  // a purifier's next loop is microseconds away
    for (;;) {
      for (unsigned polls = 0; !offered_ && polls < polls_before_sleep;) relax(polls);
      std::unique_lock lock(mutex_);
      wake_.wait(lock, [this] { return offered_.load(); });
      offered_ = false;
      const std::function<void()> job = std::exchange(job_, nullptr);
      lock.unlock();
      job();
    }
  }

  std::atomic<bool> borrowed_ = false, offered_ = false;
  bool started_ = false;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::function<void()> job_;
};

inline std::vector<Helper> make_pool() { return std::vector<Helper>(available_cpus() - 1); }

/// Threads do not survive a fork, so a child has a pool of its own.
inline std::vector<Helper>& pool() { return once<make_pool, AfterFork::make_again>(); }

}  // namespace iwmf::detail
