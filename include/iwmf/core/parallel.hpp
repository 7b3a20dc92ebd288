#pragma once

#include <iwmf/core/team.hpp>

namespace iwmf {

/// Calls `task(index, member)` for every index under `count`, on the library's own threads. `member` is under
/// `threads`, and is 0 on the calling thread; 0 threads means all the CPUs. A task's exception is thrown at the end.
template <class Task>
void for_each_in_parallel(std::size_t count, std::size_t threads, const Task& task) {
  detail::Team(threads).for_each(count, task);
}

}  // namespace iwmf
