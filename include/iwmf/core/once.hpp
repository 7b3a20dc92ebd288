#pragma once
// Process-wide objects. A plain static would be destroyed before a user's own, and holds a lock while it is made,
// which a fork() on another thread would leave locked for ever in the child.

#include <atomic>
#include <iwmf/core/compiler.hpp>

#ifndef _WIN32
#include <pthread.h>
#endif

namespace iwmf::detail {

enum class AfterFork { keep, make_again };

/// What `Make()` returned on first use. It is never destroyed. Of threads that race to make it, one's is kept.
template <auto Make, AfterFork Child = AfterFork::keep>
auto& once() {
  using Value = decltype(Make());
  static constinit std::atomic<Value*> made = nullptr;
  if (Value* const ready = made) return *ready;
#ifndef _WIN32
  if constexpr (Child == AfterFork::make_again) pthread_atfork(nullptr, nullptr, [] { made = nullptr; });
#endif
  auto* const own = new Value(Make());
  Value* first = nullptr;
  if (made.compare_exchange_strong(first, own)) return *own;
  delete own;
  return *first;
}

}  // namespace iwmf::detail
