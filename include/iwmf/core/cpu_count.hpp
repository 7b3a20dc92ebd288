#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <fstream>
#include <iwmf/core/once.hpp>
#include <string>
#include <thread>

#ifdef __linux__
#include <sched.h>
#endif

namespace iwmf {
namespace detail {

/// The tightest CPU quota on a control group (version 1 or 2) or its parents, capped at `cpus`.
[[gnu::cold]] inline double cpu_quota(const std::string& root, std::string group, double cpus) {
  for (;; group.erase(group.rfind('/'))) {
    const std::string folder = root + group;
    double quota = 0;  // stays 0 for "max"; version 1 writes -1
    double period = 0;
    if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
      std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
      std::ifstream(folder + "/cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0) cpus = std::min(cpus, quota / period);
    if (group.find('/') == std::string::npos) return cpus;
  }
}

[[gnu::cold]] inline std::size_t count_cpus() {
  double cpus = std::max(1U, std::thread::hardware_concurrency());
#ifdef __linux__
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) cpus = CPU_COUNT(&allowed);
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {  // id:controllers:path
    const std::string group = line.substr(line.find(':', line.find(':') + 1) + 1);
    if (line.starts_with("0::")) cpus = cpu_quota("/sys/fs/cgroup", group, cpus);
    if (line.find("cpu,") != std::string::npos || line.find("cpu:") != std::string::npos) {
      cpus = cpu_quota("/sys/fs/cgroup/cpu", group, cpus);
    }
  }
#endif
  return static_cast<std::size_t>(std::ceil(cpus));
}

}  // namespace detail

/// The CPUs that this process may use, given its affinity and its container's quota. A forked child counts again.
inline std::size_t available_cpus() { return detail::once<detail::count_cpus, detail::AfterFork::make_again>(); }

}  // namespace iwmf
