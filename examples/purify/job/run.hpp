#pragma once
// A whole job: workers take files from one walk until none is left.

#include "file_work.hpp"
#include "planner.hpp"

namespace purify {

/// By their names alone, which is enough for the progress bar and the number of workers.
struct Census {
  std::size_t files = 0, images = 0;

  explicit Census(Walk walk) {
    while (const auto found = walk.next()) {
      ++files;
      if (named_as_image(found->name)) ++images;
    }
  }
};

/// A failure is part of the outcome: one bad file does not stop the rest.
inline Outcome carry_out(const Task& task, const Workshop& shop, iwmf::Scratch& scratch) {
  Outcome outcome;
  try {
    if (task.action == Action::refuse) outcome.error = task.refusal;
    if (task.action != Action::refuse && task.action != Action::skip) shop.leftovers.clear(task.output);
    if (task.action == Action::copy) copy_file_whole(task.input, task.output);
    if (task.action == Action::purify) FileWork(shop, task, outcome, scratch).run();
  } catch (const iwmf::Error& error) {
    outcome.error = error.what();
  } catch (const std::bad_alloc&) {
    outcome.error = io::path_text(task.input) + ": there is not enough memory; try --max-size, or fewer --threads";
  } catch (const std::exception& error) {
    outcome.error = io::path_text(task.input) + ": " + error.what();
  }
  return outcome;
}

inline void run_workers(std::size_t count, const Places& places, const Workshop& shop) {
  Walk walk(places, shop.options.shard);
  Planner planner(places, shop.options);
  std::mutex walk_mutex;
  const auto next = [&] {
    const std::lock_guard lock(walk_mutex);
    return interrupted() ? std::nullopt : walk.next();
  };
  const auto work = [&] {
    iwmf::Scratch scratch;
    while (const auto found = next()) {
      const Task task = planner.plan(*found);
      shop.report.begin(task);
      Outcome outcome = carry_out(task, shop, scratch);
      const bool outlived = !outcome.error.empty() && !places.one_file() && !places.is_beside_inputs(task.output);
      if (outlived && is_there(task.output) && !is_folder(task.output)) {
        outcome.error += "; an earlier " + io::path_text(task.output) + " is still there";
      }
      if (outcome.error.empty() || !interrupted()) shop.report.finish(task, outcome);
    }
  };
  on_threads(count, work);
}

/// Names what an earlier run wrote for inputs that are gone.
inline void report_orphans(const Folder& inputs, const Folder& outputs, Report& report) {
  for (const auto* names : {&outputs.files(), &outputs.folders()}) {
    for (const std::string& name : *names) {
      const fs::path input = inputs.path_of(name), output = outputs.path_of(name);
      if (!name.starts_with('.') && !inputs.has_source_of(name)) report.add_orphan(output);
      if (names == &outputs.folders() && access((input / ".").c_str(), R_OK) == 0 && !fs::is_symlink(output)) {
        report_orphans({input, ""}, {output, ""}, report);
      }
    }
  }
}

inline void write_comparison(const Comparison& comparison, const fs::path& path) {
  io::naming(path, [&] {
    prepare_output(path);
    const io::Format format = io::format_of_extension(io::lower_extension(path)).value_or(io::Format::png);
    write_output(path, encode_picture({comparison.picture()}, format, std::nullopt));
  });
}

/// Returns whether all was written.
inline bool run_job(const Options& options, const Places& places, const Method& method) {
  const Census census(Walk(places, options.shard));
  // While one batch is on a device, the next is being read and the last written.
  const std::size_t most = method.images_together() > 1 ? 2 * method.images_together() : options.threads;
  const std::size_t workers = std::clamp<std::size_t>(census.images > 0 ? census.images : census.files, 1, most);
  Report report(options, method, census.images);
  Cpus cpus(options.threads, most, workers);
  Leftovers leftovers;
  Comparison comparison;
  catch_interrupts();
  run_workers(workers, places, {options, method, report, cpus, comparison, leftovers});

  const bool found_none = report.count(Action::purify) + report.count(Action::keep_existing) + report.failed() == 0;
  if (found_none && options.shard.count == 1 && !interrupted()) {
    fail(io::path_text(options.inputs.front()), options.inputs.size() > 1 ? " and the other inputs" : "",
         ": no images were found among ", census.files, census.files == 1 ? " file" : " files");
  }
  const bool mirror = (options.is_data_set() || options.skip_existing) && !places.top()->is_command_line();
  if (mirror && options.shard.index == 0 && is_folder(options.output) && !places.output_holds_inputs()) {
    report_orphans(*places.top(), {options.output, ""}, report);
  }
  report.close(!places.one_file());
  if (interrupted()) {
    print_line("interrupted; run the command again with --skip-existing to finish");
    pass_on_interrupt();
    return false;
  }
  if (!comparison.empty()) {
    leftovers.clear(options.compare);
    write_comparison(comparison, options.compare);
  } else if (!options.compare.empty() && report.failed() == 0) {
    print_line(io::path_text(options.compare) + " was not written, since no image was purified");
  }
  if (!std::cout) fail("cannot write the JSON to standard output");
  return report.failed() == 0;
}

}  // namespace purify
