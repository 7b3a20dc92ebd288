#pragma once
// --shard auto: this process's part of the job, from the variables that MPI and Slurm set.

#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "../options.hpp"

namespace purify {

inline bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

inline std::optional<std::uint64_t> number_in(const char* variable) {
  const char* text = std::getenv(variable);
  return whole_number(text != nullptr ? text : "");
}

inline std::uint64_t required_number(const char* variable) {
  if (const auto number = number_in(variable)) return *number;
  wrong_usage("--shard auto needs a whole number in ", variable, "; give --shard I/N");
}

inline Shard rank_in(const char* index, const char* count, const char* local) {
  const Shard shard{required_number(index), required_number(count), number_in(local).value_or(0)};
  if (shard.index >= shard.count) {
    wrong_usage("--shard auto cannot use ", index, "=", shard.index, " with ", count, "=", shard.count);
  }
  return shard;
}

/// The shell of salloc, or of srun --pty, has the variables of task 0, but no other task runs what is typed there.
inline bool in_slurm_shell() {
  constexpr std::uint64_t first_special_step = 0xFFFFFFF0;  // salloc's interactive step is 0xFFFFFFFA
  if (number_in("SLURM_STEP_ID").value_or(0) >= first_special_step) return true;
  // The tasks of an srun that is typed in such a shell inherit its variables, but not its terminal.
  return is_set("SLURM_PTY_PORT") && std::ifstream("/dev/tty").is_open() &&
         number_in("SLURM_TASK_PID") != static_cast<std::uint64_t>(getpid());
}

/// It has the variables of task 0 too, but no step.
inline bool in_batch_script() {
  if (is_set("SLURM_JOB_ID") && !is_set("SLURM_STEP_ID")) return true;
  // A job that was submitted from a step inherits that step's variables. Its parent is "slurmstepd: [52.batch]".
  std::ifstream status(join("/proc/", number_in("SLURM_TASK_PID").value_or(0), "/status"));
  std::string word;
  while (status >> word && word != "PPid:") {
  }
  std::string parent;
  return status >> word && std::getline(std::ifstream("/proc/" + word + "/cmdline"), parent) &&
         parent.find(".batch]") != std::string::npos;
}

/// Among the processes that were started together with this one; unset if it was started alone.
inline std::optional<Shard> launched_rank() {
  // MPI comes first: mpirun inside a Slurm job leaves the variables of the job set too.
  if (is_set("OMPI_COMM_WORLD_RANK")) {
    return rank_in("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK");
  }
  if (is_set("PMI_RANK") && is_set("MPI_LOCALRANKID")) return rank_in("PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID");
  if (in_slurm_shell()) return std::nullopt;
  if (is_set("PMI_RANK") && is_set("PMI_SIZE")) return rank_in("PMI_RANK", "PMI_SIZE", "SLURM_LOCALID");  // --mpi=pmi2
  if (!is_set("SLURM_PROCID") || in_batch_script()) return std::nullopt;
  // Under srun --preserve-env, SLURM_NTASKS counts the job's tasks, which may be more than were started.
  return rank_in("SLURM_PROCID", is_set("SLURM_STEP_NUM_TASKS") ? "SLURM_STEP_NUM_TASKS" : "SLURM_NTASKS",
                 "SLURM_LOCALID");
}

/// Among the tasks of a Slurm job array. A task is not told the others' numbers, so they must be evenly spaced.
inline Shard array_rank() {
  const std::uint64_t id = required_number("SLURM_ARRAY_TASK_ID");
  const std::uint64_t first = required_number("SLURM_ARRAY_TASK_MIN");
  const std::uint64_t last = required_number("SLURM_ARRAY_TASK_MAX");
  const std::uint64_t count = required_number("SLURM_ARRAY_TASK_COUNT");
  const std::uint64_t step = std::max<std::uint64_t>(number_in("SLURM_ARRAY_TASK_STEP").value_or(1), 1);
  if (id < first || id > last || first + (count - 1) * step != last || (id - first) % step != 0) {
    wrong_usage("--shard auto needs a job array that is one range, such as --array=0-", count - 1,
                ", but this one has ", count, " tasks from ", first, " to ", last,
                "; for a list of tasks, give --shard $SLURM_ARRAY_TASK_ID/N");
  }
  return {(id - first) / step, count};
}

inline Shard shard_from_launcher() {
  const std::optional<Shard> launched = launched_rank();
  if (is_set("SLURM_ARRAY_TASK_ID")) {
    // In this order a task's files do not depend on its number of ranks, which may differ from task to task.
    const Shard task = array_rank();
    const Shard rank = launched.value_or(Shard{});
    return {task.index + task.count * rank.index, task.count * rank.count, rank.local_rank};
  }
  if (launched) return *launched;
  if (!is_set("SLURM_JOB_ID")) {
    wrong_usage("--shard auto needs mpirun, mpiexec, srun or a job array; without them, give --shard I/N");
  }
  if (number_in("SLURM_NTASKS") == 1U) return {};
  wrong_usage("--shard auto in a Slurm batch script or shell needs srun before the command");
}

/// ONNX Runtime cannot be asked. Slurm names a task's GPUs in this variable; without it, each has a device file.
inline std::size_t visible_gpus() {
  if (const char* variable = std::getenv("CUDA_VISIBLE_DEVICES")) {
    const std::string_view list = variable;
    return list.empty() ? 0 : 1 + static_cast<std::size_t>(std::count(list.begin(), list.end(), ','));
  }
  constexpr int most = 64;
  std::size_t count = 0;
  for (int number = 0; number < most; ++number) count += access(join("/dev/nvidia", number).c_str(), R_OK) == 0 ? 1 : 0;
  return count;
}

inline Shard parse_shard(std::string_view text) {
  if (text == "auto") return shard_from_launcher();
  if (const std::size_t slash = text.find('/'); slash != std::string_view::npos) {
    const auto index = whole_number(text.substr(0, slash));
    const auto count = whole_number(text.substr(slash + 1));
    if (index && count && *index < *count) return {*index, *count};
  }
  wrong_usage("--shard must be auto, or I/N with I from 0 to N - 1, but is '", text, "'");
}

}  // namespace purify
