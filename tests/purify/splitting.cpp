// However a job is split, among threads or processes, its files are the same.

#include "purify/workspace.hpp"

namespace samples {

static std::function<void()> with_variables(const std::map<std::string, std::string>& variables) {
  return [variables] {
    for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID", "SLURM_STEP_ID"}) unsetenv(name);
    for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  };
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
  const std::vector<std::map<std::string, std::string>> launchers{
      {{"OMPI_COMM_WORLD_RANK", "1"}, {"OMPI_COMM_WORLD_SIZE", "3"}, {"SLURM_PROCID", "0"}, {"SLURM_NTASKS", "1"}},
      {{"PMI_RANK", "1"}, {"PMI_SIZE", "3"}},
      {{"SLURM_PROCID", "1"}, {"SLURM_NTASKS", "3"}, {"SLURM_JOB_ID", "9"}, {"SLURM_STEP_ID", "0"}}};
  for (const auto& variables : launchers) {
    CHECK_THAT(here.succeed(job, with_variables(variables)).err, mentions("shard 1/3: 2 purified"));
  }
  const Ended alone = here.run(job, with_variables({}));
  CHECK(alone.status == 2);
  CHECK_THAT(alone.err, mentions("needs mpirun"));
  const Ended script =
      here.run(job, with_variables({{"SLURM_PROCID", "0"}, {"SLURM_NTASKS", "3"}, {"SLURM_JOB_ID", "9"}}));
  CHECK(script.status == 2);
  CHECK_THAT(script.err, mentions("needs srun"));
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
