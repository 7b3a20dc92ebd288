#pragma once
// Runs a program with no shell between, and collects what it printed and used.

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <functional>

#include "io/sample_files.hpp"

namespace samples {

using Arguments = std::vector<std::string>;

struct Ended {
  int status = -1;  ///< -1 if a signal ended it.
  int signal = 0;
  std::string out{}, err{};
  double peak_megabytes = 0;  ///< At least what the parent held when it started the program.
};

class Process {
 public:
  /// `set_up` runs in the child, just before the program.
  Process(Arguments command, const fs::path& folder, const std::function<void()>& set_up = {}) : id_(fork()) {
    if (id_ < 0) throw std::runtime_error("cannot start a process");
    if (id_ > 0) return;
    dup2(creat((logs_ / "out").c_str(), 0600), STDOUT_FILENO);
    dup2(creat((logs_ / "err").c_str(), 0600), STDERR_FILENO);
    std::vector<char*> words(command.size() + 1);
    for (std::size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
    if (set_up) set_up();
    if (chdir(folder.c_str()) == 0) execv(words[0], words.data());
    _exit(127);
  }

  void send(int signal) const { kill(id_, signal); }

  [[nodiscard]] Ended wait() const {
    int state = 0;
    rusage usage{};
    wait4(id_, &state, 0, &usage);
#ifdef __APPLE__
    usage.ru_maxrss /= 1024;
#endif
    return {WIFEXITED(state) ? WEXITSTATUS(state) : -1, WIFSIGNALED(state) ? WTERMSIG(state) : 0, load(logs_ / "out"),
            load(logs_ / "err"), static_cast<double>(usage.ru_maxrss) * 1024 / 1e6};
  }

 private:
  TempFolder logs_;
  pid_t id_;
};

}  // namespace samples
