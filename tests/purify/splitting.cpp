// However a job is split, among threads or processes, its files are the same.

#include <latch>

#include "purify/console/launcher.hpp"
#include "purify/job/cpus.hpp"
#include "purify/model.hpp"
#include "purify/workspace.hpp"

namespace samples {

using Variables = std::map<std::string, std::string>;

static std::function<void()> with_variables(const Variables& variables) {
  return [variables] {
    for (const char* name :
         {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID", "SLURM_STEP_ID", "SLURM_JOB_ID", "SLURM_NTASKS",
          "SLURM_STEP_NUM_TASKS", "SLURM_ARRAY_TASK_ID", "SLURM_LOCALID", "SLURM_TASK_PID", "MPI_LOCALRANKID"})
      unsetenv(name);
    for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  };
}

/// From "PROCID=1 NTASKS=3". The sets in these tests are what Slurm 22.05 gave its processes.
static Variables slurm(const std::string& text) {
  Variables variables{{"SLURM_JOB_ID", "9"}};
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    const std::size_t equals = word.find('=');
    variables[(word.starts_with("PMI_") ? "" : "SLURM_") + word.substr(0, equals)] = word.substr(equals + 1);
  }
  return variables;
}

static std::string array_task(int id, int first, int last, int step, int count) {
  return purify::join("ARRAY_TASK_ID=", id, " ARRAY_TASK_MIN=", first, " ARRAY_TASK_MAX=", last,
                      " ARRAY_TASK_STEP=", step, " ARRAY_TASK_COUNT=", count, " PROCID=0 LOCALID=0 ");
}

TEST_CASE("the thread count changes no byte") {
  const Workspace here;
  here.save_images(4);
  here.succeed({"in", "-o", "one", "--seed", "3", "--threads", "1"});
  here.succeed({"in", "-o", "many", "--seed", "3", "--threads", "4"});
  CHECK(here.names("one").size() == 4);
  CHECK((here.files("one") == here.files("many")));

  here.succeed({"in/0/0.png", "-o", "one.npy", "--seed", "3", "--threads", "1"});
  here.succeed({"in/0/0.png", "-o", "many.npy", "--seed", "3", "--threads", "4"});
  CHECK((here.file("one.npy") == here.file("many.npy")));
}

TEST_CASE("shards are even, share no file, and together equal one run") {
  const Workspace here;
  here.save_images(7);
  here.save("in/labels.csv", "0,cat");
  const Arguments job = Arguments{"in", "--copy-other", "--json"} + filtered;
  here.succeed(job + Arguments{"-o", "whole"});
  Files together;
  for (const std::string index : {"0", "1", "2"}) {
    const Ended ended = here.succeed(job + Arguments{"-o", index, "--shard", index + "/3"});
    CHECK(json_lines(ended.out).size() == (index == "0" ? 3U : 2U));
    for (const auto& file : here.files(index)) CHECK(together.insert(file).second);
  }
  CHECK((together == here.files("whole")));
  here.succeed(job + Arguments{"-o", "nothing", "--shard", "63/64"});
}

TEST_CASE("--shard auto reads the variables of Open MPI, MPICH and Slurm") {
  const Workspace here;
  here.save_images(6);
  const Arguments job = Arguments{"in", "-o", "out", "--shard", "auto"} + filtered;
  const std::vector<Variables> launchers{
      {{"OMPI_COMM_WORLD_RANK", "1"}, {"OMPI_COMM_WORLD_SIZE", "3"}, {"SLURM_PROCID", "0"}, {"SLURM_NTASKS", "1"}},
      {{"PMI_RANK", "1"}, {"PMI_SIZE", "3"}},
      {{"SLURM_PROCID", "1"}, {"SLURM_NTASKS", "3"}, {"SLURM_JOB_ID", "9"}, {"SLURM_STEP_ID", "0"}},
      slurm("PROCID=1 NTASKS=5 STEP_ID=0 STEP_NUM_TASKS=3"),  // srun --preserve-env -n 3
      slurm(array_task(2, 1, 3, 1, 3)),
      slurm(array_task(5, 2, 8, 3, 3))};
  for (const auto& variables : launchers) {
    CHECK_THAT(here.succeed(job, with_variables(variables)).err, mentions("shard 1/3: 2 purified"));
  }
  const std::vector<std::pair<Variables, std::string>> refused{
      {{}, "needs mpirun"},
      {slurm("PROCID=0 NTASKS=3"), "needs srun"},  // a batch script
      {slurm("NTASKS=3"), "needs srun"},           // salloc's shell on the login node
      {slurm("PROCID=0 NTASKS=3 STEP_ID=4294967290 STEP_NUM_TASKS=1"), "needs srun"},  // and on a compute node
      {slurm(array_task(2, 1, 7, 1, 3)), "one range"},                                 // --array=1,2,7
      {slurm(array_task(2, 0, 10, 2, 4)), "one range"}};                               // --array=0-4:2,10
  for (const auto& [variables, cause] : refused) {
    const Ended ended = here.run(job, with_variables(variables));
    CHECK(ended.status == 2);
    CHECK_THAT(ended.err, mentions(cause));
  }
}

TEST_CASE("srun inside a job array does every file once, even if the tasks differ in their ranks") {
  const Workspace here;
  here.save_images(13);
  std::size_t done = 0;
  for (const auto& [task, ranks] : {std::pair{1, 2}, {2, 3}}) {
    for (int rank = 0; rank < ranks; ++rank) {
      const auto variables =
          slurm(array_task(task, 1, 2, 1, 2) + purify::join("STEP_ID=0 PROCID=", rank, " STEP_NUM_TASKS=", ranks));
      done += json_lines(here.succeed(Arguments{"in", "-o", "out", "--shard", "auto", "--json"} + filtered,
                                      with_variables(variables))
                             .out)
                  .size();
    }
  }
  CHECK(done == 13);
  CHECK(here.names("out") == here.names("in"));
}

TEST_CASE("under srun --mpi=pmi2, the GPU is that of Slurm's local rank") {
  with_variables(slurm("PMI_RANK=5 PMI_SIZE=8 PROCID=5 LOCALID=1 STEP_ID=0 STEP_NUM_TASKS=8"))();
  const purify::Shard shard = purify::parse_shard("auto");
  setenv("MPI_LOCALRANKID", "3", 1);  // MPICH's mpiexec starts all of a node's ranks from one Slurm task
  const purify::Shard mpich = purify::parse_shard("auto");
  with_variables({})();
  CHECK((shard.index == 5 && shard.count == 8 && shard.local_rank == 1));
  CHECK(mpich.local_rank == 3);
}

TEST_CASE("a rank takes its turn among the GPUs that it can see") {
  const auto gpu = [](const char* visible, const char* device) {
    setenv("CUDA_VISIBLE_DEVICES", visible, 1);
    purify::ModelOptions options;
    options.device = device;
    options.local_rank = 3;
    const std::size_t number = options.gpu(purify::visible_gpus());
    unsetenv("CUDA_VISIBLE_DEVICES");
    return number;
  };
  CHECK(gpu("3", "cuda") == 0);  // srun --gpus-per-task=1
  CHECK(gpu("2,5", "cuda") == 1);
  CHECK(gpu("0,1,2,3", "cuda") == 3);
  CHECK(gpu("0,1,2,3", "cuda:2") == 2);
}

TEST_CASE("a device is given more images at once than there are CPUs") {
  purify::Cpus cpus(1, 32, 4);
  CHECK(cpus.take(false).images == 8);
  const std::size_t images = cpus.take(true).images;
  REQUIRE(images == 32);
  std::latch all_in_hand(32);
  purify::on_threads(images, [&] { all_in_hand.arrive_and_wait(); });
}

TEST_CASE("under a real mpirun, the shards together equal one run", "[.][mpirun]") {
  const char* mpirun = std::getenv("IWMF_MPIRUN");
  REQUIRE(mpirun != nullptr);
  const Workspace here;
  here.save_images(7);
  here.succeed({"in", "-o", "whole", "--seed", "3"});
  const Ended ended =
      Process({mpirun, "-n", "3", IWMF_PURIFY, "in", "-o", "spread", "--seed", "3", "--shard", "auto"}, here.path(),
              with_variables({{"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                              {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
                              {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
                              {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"}}))
          .wait();
  CAPTURE(ended.err);
  REQUIRE(ended.status == 0);
  CHECK_THAT(ended.err, mentions("shard 0/3: 3 purified") && mentions("shard 2/3: 2 purified"));
  CHECK((here.files("spread") == here.files("whole")));
}

}  // namespace samples
