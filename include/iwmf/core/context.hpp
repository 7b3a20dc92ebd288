#pragma once

#include <functional>
#include <iwmf/core/error.hpp>
#include <iwmf/core/scratch.hpp>
#include <utility>

namespace iwmf {

/// What one call hands down to its network: threads, the stop check and scratch memory.
class Context {
 public:
  Context() = default;
  explicit Context(std::size_t threads, std::function<bool()> stop = {}, Scratch* scratch = nullptr)
      : threads_(threads), stop_(std::move(stop)), lent_scratch_(scratch) {}

  /// The most threads to use; 0 for all the CPUs.
  [[nodiscard]] std::size_t threads() const { return threads_; }

  /// Throws Stopped if the caller has asked to stop. Call it on the calling thread.
  void check_stop() const {
    if (stop_ && stop_()) throw Stopped();
  }

  Scratch& scratch() { return lent_scratch_ != nullptr ? *lent_scratch_ : own_scratch_; }

 private:
  std::size_t threads_ = 0;
  std::function<bool()> stop_;
  Scratch* lent_scratch_ = nullptr;
  Scratch own_scratch_;
};

}  // namespace iwmf
