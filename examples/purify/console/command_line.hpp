#pragma once

#include <iwmf/core/cpu_count.hpp>

#include "launcher.hpp"
#include "method_flags.hpp"

namespace purify {

inline constexpr const char* help_examples = R"(Examples:
  purify face.png -o clean.png --compare both.png    one image, and a before/after picture
  purify photos -o clean --max-size 1024             a folder with its subfolders, shrunk first
  purify data -o clean --copy-other --keep-names     a data set, with its labels and file names
  purify - -o - < face.jpg > clean.png               in a pipe
  purify batch.npy -o clean.npy --seed 7 --json      an array, repeatably, with a record
  purify face.png -o clean.png --method iwmf         the filter alone
  mpirun -n 64 purify data -o clean --shard auto     spread over a cluster

Exit status: 0 when all was written, 1 when an input, the model or an output failed, 2 for wrong usage.)";

inline void add_file_options(CLI::App& app, Options& options) {
  app.option_defaults()->group("Files");
  app.add_option_function<std::vector<std::string>>(
         "INPUT", [&](const std::vector<std::string>& names) { options.inputs.assign(names.begin(), names.end()); },
         "Images, .npy arrays, or folders of them; - is standard input")
      ->type_name("")
      ->required();
  add_text(app, "-o,--output", "PATH", "A file, or - for standard output; for a folder or several inputs, a folder",
           options.output)
      ->required();
  add_value(app, "--format", "TYPE", "png, jpg, webp, bmp, ppm or npy (default: the input's, but png for lossy ones)",
            [&](const std::string& text) {
              options.format = io::format_of_extension('.' + io::lower_case(text));
              if (!options.format) wrong_usage("--format must be png, jpg, webp, bmp, ppm or npy, but is '", text, "'");
            });
  add_number(app, "--quality", "1 to 100, for JPEG (default: 95) and WebP (default: lossless)", options.quality, 1,
             100);
  add_number(app, "--max-size", "First shrink images whose longer side is over N pixels", options.max_size, 1);
  add_number(app, "--max-pixels", "Refuse larger images (default: 120000000)", options.limits.max_pixels, 1);
  using enum iwmf::NpyLayout;
  add_choice<iwmf::NpyLayout>(app, "--layout", "The axes of a .npy array (default: by its shape)", options.npy.layout,
                              {{"hw", hw}, {"hwc", hwc}, {"chw", chw}, {"nhw", nhw}, {"nhwc", nhwc}, {"nchw", nchw}});
  add_value(app, "--range", "BLACK,WHITE", "Of a .npy array (default: 0,1, or 0,255 for uint8)",
            [&](const std::string& text) {
              const std::vector<double> ends = numbers_in<double>(text);
              if (ends.size() != 2 || !(ends[0] < ends[1])) {
                wrong_usage("--range must be the values of black and white, such as 0,255 or -1,1, but is '", text,
                            "'");
              }
              options.npy.range = {ends[0], ends[1]};
            });
  add_text(app, "--compare", "PICTURE", "Also write a before/after picture", options.compare);
}

inline void add_job_options(CLI::App& app, Options& options) {
  app.option_defaults()->group("Job");
  add_number(app, "--seed", "Repeat a run; a known seed is easier to attack (default: a fresh one)", options.seed);
  add_number(app, "--threads", "The most threads to use (default, or 0: all the CPUs)", options.threads, 0, 1 << 20);
  add_value(app, "--shard", "I/N|auto", "Do part I of N, counted from 0; auto asks mpirun, srun or the job array",
            [&](const std::string& text) { options.shard = parse_shard(text); });
  app.add_flag("--skip-existing", options.skip_existing, "Keep outputs that exist, to finish a stopped job");
  app.add_flag("--copy-other", options.copy_other, "Copy files that are not images, such as labels");
  app.add_option("--copy", options.copy, "Copy these files or folders as they are, such as masks; may be repeated")
      ->type_name("PATTERN")
      ->allow_extra_args(false);
  app.add_option("--purify", options.purify, "Purify these, though they might be masks; may be repeated")
      ->type_name("PATTERN")
      ->allow_extra_args(false);
  app.add_flag("--keep-names", options.keep_names, "Give every output its input's name and type, even a lossy one");
  app.add_flag("--json", options.json, "Print one line of JSON for each image");
  app.add_flag("-q,--quiet", options.quiet, "No progress bar, and no summary unless something needs attention");
}

/// In the reverse order that CLI11 takes.
inline std::vector<std::string> reversed_arguments(std::span<char* const> argv) {
  std::vector<std::string> arguments(argv.rbegin(), argv.rend() - 1);
  for (std::string& argument : arguments) {
    // CLI11 would read a folder called [2024] as a list.
    if (argument.starts_with('[') && argument.ends_with(']')) argument.insert(0, "./");
  }
  return arguments;
}

/// Returns false if it has printed the help or the version, and there is nothing more to do.
inline bool parse_command_line(std::span<char* const> argv, Options& options, MethodOptions& method) {
  CLI::App app("Removes adversarial noise from images.", "purify");
  app.set_version_flag("--version", "purify " IWMF_VERSION);
  app.footer(help_examples);
  add_file_options(app, options);
  add_job_options(app, options);
  add_method_options(app, method);

  options.seed = io::random_tag() >> 11U;  // 53 bits survive every reader of JSON
  try {
    app.parse(reversed_arguments(argv));
  } catch (const CLI::Success& request) {
    app.exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    wrong_usage(error.what(), "; see purify --help");
  }
  if (options.threads == 0 || options.threads > iwmf::available_cpus()) options.threads = iwmf::available_cpus();
  method.model.load.threads = options.threads;
  method.model.local_rank = options.shard.local_rank;
  options.npy.limits.max_pixels = options.limits.max_pixels;
  return true;
}

}  // namespace purify
