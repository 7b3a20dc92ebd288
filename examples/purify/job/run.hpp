#pragma once
// A whole job: workers take files from one walk until none is left.

#include "file_work.hpp"
#include "walk.hpp"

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
    if (task.action == Action::copy) copy_other(task);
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
  Walk walk(places, shop.options);
  std::mutex walk_mutex;
  const auto next = [&] {
    const std::lock_guard lock(walk_mutex);
    return interrupted() ? std::nullopt : walk.next();
  };
  const auto work = [&] {
    iwmf::Scratch scratch;
    while (const auto found = next()) {
      const Task task = plan_task(*found, places, shop.options);
      shop.report.begin(task);
      const Outcome outcome = carry_out(task, shop, scratch);
      if (outcome.error.empty() || !interrupted()) shop.report.finish(task, outcome);
    }
  };
  on_threads(count, work);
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
  const Census census(Walk(places, options));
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
