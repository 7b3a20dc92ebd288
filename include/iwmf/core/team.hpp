#pragma once
// Parallel loops on the one thread pool that all calls share.
// Nothing is ever queued: a call borrows the helpers that are free, or does without.

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <iwmf/core/cpu_count.hpp>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace iwmf {
namespace detail {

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

/// The calling thread, and helpers borrowed from the pool for as long as the team lives.
///
/// A network call is a hundred short loops, so helpers poll between them instead of sleeping. No loop waits for
/// a helper to arrive: when the pool is busy, as under nested work, the caller does it all. Each member starts on its
/// own share of a loop, so that from layer to layer it finds its part of the image in its own cache.
class Team {
 public:
  /// 0 threads means all the CPUs.
  explicit Team(std::size_t threads) : size_(threads == 0 ? available_cpus() : std::min(threads, available_cpus())) {
    helpers_.reserve(size_ - 1);
  }
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team() {
    board_->dismissed = true;
    for (Helper* helper : helpers_) helper->give_back();
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  /// Calls `task(index, member)` for every index under `count`, with `member` under size().
  template <class Task>
  void for_each(std::size_t count, const Task& task) {
    run(count, &task, [](const void* erased, std::size_t index, std::size_t member) {
      (*static_cast<const Task*>(erased))(index, member);
    });
  }

 private:
  using Call = void (*)(const void* task, std::size_t index, std::size_t member);

  [[gnu::noinline]] void run(std::size_t count, const void* task, Call call) {
    if (count == 0) return;
    if (count == 1) return call(task, 0, 0);
    if (helpers_.size() + 1 < size_) recruit();
    Board& board = *board_;
    board.task = task;
    board.call = call;
    board.count = count;
    board.unfinished = count;
    for (std::size_t member = size_; member-- > 0;) {  // publishes the loop
      board.shares[member].unclaimed = count * (member + 1) / size_ - count * member / size_;
    }
    take_part(board, 0);
    for (unsigned polls = 0; board.unfinished != 0;) relax(polls);
    if (board.failure) std::rethrow_exception(std::exchange(board.failure, nullptr));
  }

  struct alignas(64) Share {
    std::atomic<std::size_t> unclaimed = 0;
  };

  struct Board {
    explicit Board(std::size_t members) : shares(members) {}
    std::vector<Share> shares;
    std::atomic<std::size_t> unfinished = 0;
    std::atomic<bool> dismissed = false;
    const void* task = nullptr;
    Call call = nullptr;
    std::size_t count = 0;
    std::mutex failure_mutex;
    std::exception_ptr failure;
  };

  /// Tried again at each loop, so that a long call picks up the helpers that a short one has given back.
  void recruit() {
    for (Helper& helper : pool()) {
      if (!helper.try_to_borrow()) continue;
      helpers_.push_back(&helper);
      helper.offer([board = board_, member = helpers_.size()] { help(*board, member); });
      if (helpers_.size() + 1 == size_) return;
    }
  }

  /// Runs the next task of `owner`'s share. The loop's description is read only once a task of it is claimed.
  static bool run_one(Board& board, std::size_t owner, std::size_t member) {
    std::atomic<std::size_t>& unclaimed = board.shares[owner].unclaimed;
    std::size_t left = unclaimed;
    while (left != 0 && !unclaimed.compare_exchange_weak(left, left - 1)) {
    }
    if (left == 0) return false;
    try {
      board.call(board.task, board.count * (owner + 1) / board.shares.size() - left, member);
    } catch (...) {
      const std::lock_guard lock(board.failure_mutex);
      board.failure = std::current_exception();
    }
    return true;
  }

  /// The member's own share, and then what is left of the others'.
  static void take_part(Board& board, std::size_t member) {
    std::size_t done = 0;
    for (std::size_t i = 0; i < board.shares.size(); ++i) {
      while (run_one(board, (member + i) % board.shares.size(), member)) ++done;
    }
    board.unfinished -= done;
  }

  static void help(Board& board, std::size_t member) {
    for (unsigned polls = 0; !board.dismissed;) {
      if (board.shares[member].unclaimed != 0) {
        take_part(board, member);
        polls = 0;
      } else {
        relax(polls);
      }
    }
  }

  std::size_t size_;
  std::shared_ptr<Board> board_ = std::make_shared<Board>(size_);
  std::vector<Helper*> helpers_;
};

/// A loop that does little with each of these values: `threads` pay only if they are many.
struct LightLoop {
  std::size_t threads, values;

  [[nodiscard]] std::size_t useful_threads() const { return values < 100'000 ? 1 : threads; }

  /// Calls `task(index)` for every index under `count`. One compiled copy serves every such loop.
  [[gnu::noinline]] void for_each(std::size_t count, const std::function<void(std::size_t)>& task) const {
    Team(useful_threads()).for_each(count, [&](std::size_t index, std::size_t) { task(index); });
  }
};

}  // namespace detail

/// Calls `task(index, member)` for every index under `count`, on the library's own threads. `member` is under
/// `threads`, and is 0 on the calling thread; 0 threads means all the CPUs. A task's exception is thrown at the end.
template <class Task>
void for_each_in_parallel(std::size_t count, std::size_t threads, const Task& task) {
  detail::Team(threads).for_each(count, task);
}

}  // namespace iwmf
