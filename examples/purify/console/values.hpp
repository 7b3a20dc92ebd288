#pragma once
// The values of options. CLI11 alone would read -1 as a huge count, and 010 as eight.

#include <charconv>
#include <cstdlib>

#include "../options.hpp"

namespace purify {

inline std::optional<std::uint64_t> whole_number(std::string_view text) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

inline std::uint64_t parse_number(std::string_view option, std::string_view text, std::uint64_t low,
                                  std::uint64_t high) {
  const auto value = whole_number(text);
  if (!value || *value < low || *value > high) {
    wrong_usage(option, " must be a whole number from ", low, " to ", high, ", but is '", text, "'");
  }
  return *value;
}

inline std::optional<Shard> shard_of(std::string_view index_text, std::string_view count_text) {
  const auto index = whole_number(index_text);
  const auto count = whole_number(count_text);
  if (!index || !count || *index >= *count) return std::nullopt;
  return Shard{*index, *count};
}

inline Shard shard_from_launcher() {
  // MPI comes first: mpirun inside a Slurm job leaves the variables of the job set too.
  constexpr std::array<std::array<const char*, 3>, 3> launchers{
      {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"},
       {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"},
       {"SLURM_PROCID", "SLURM_NTASKS", "SLURM_LOCALID"}}};
  for (const auto& [index_name, count_name, local_name] : launchers) {
    const char* index = std::getenv(index_name);
    const char* count = std::getenv(count_name);
    if (index == nullptr || count == nullptr) continue;
    // A batch script has Slurm's variables but runs only once, so all but one shard would be left undone.
    if (std::string_view(index_name) == "SLURM_PROCID" && std::getenv("SLURM_JOB_ID") != nullptr &&
        std::getenv("SLURM_STEP_ID") == nullptr) {
      wrong_usage("--shard auto in a Slurm batch script needs srun before the command");
    }
    if (auto shard = shard_of(index, count)) {
      const char* local = std::getenv(local_name);
      shard->local_rank = whole_number(local != nullptr ? local : "").value_or(0);
      return *shard;
    }
    wrong_usage("--shard auto cannot use ", index_name, "=", index, " with ", count_name, "=", count);
  }
  wrong_usage("--shard auto needs mpirun, mpiexec or srun; without them, give --shard I/N");
}

inline Shard parse_shard(std::string_view text) {
  if (text == "auto") return shard_from_launcher();
  if (const std::size_t slash = text.find('/'); slash != std::string_view::npos) {
    if (const auto shard = shard_of(text.substr(0, slash), text.substr(slash + 1))) return *shard;
  }
  wrong_usage("--shard must be auto, or I/N with I from 0 to N - 1, but is '", text, "'");
}

inline io::Format parse_format(const std::string& text) {
  if (const auto format = io::format_of_extension(io::lower_extension("name." + text))) return *format;
  wrong_usage("--format must be png, jpg, webp, bmp, ppm or npy, but is '", text, "'");
}

inline iwmf::NpyLayout parse_layout(const std::string& text) {
  const auto& names = io::npy_layout_names;
  const auto found = std::find(names.begin() + 1, names.end(), io::lower_case(text));
  if (found == names.end()) wrong_usage("--layout must be hw, hwc, chw, nhw, nhwc or nchw, but is '", text, "'");
  return static_cast<iwmf::NpyLayout>(found - names.begin());
}

inline std::array<double, 2> parse_range(const std::string& text) {
  std::istringstream stream(text);
  double black = 0;
  double white = 0;
  char comma = 0;
  if (!(stream >> black >> comma >> white) || comma != ',' || !stream.eof() || !(black < white)) {
    wrong_usage("--range must be the values of black and white, such as 0,255 or -1,1, but is '", text, "'");
  }
  return {black, white};
}

}  // namespace purify
