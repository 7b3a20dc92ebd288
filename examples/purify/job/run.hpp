#pragma once
// A whole job: workers take files from one walk until none is left.

#include "file_work.hpp"
#include "planner.hpp"

namespace purify {

class Job {
 public:
  Job(const Options& options, const Places& places, Method method)
      : options_(options), places_(places), method_(std::move(method)) {}

  /// Returns whether all was written.
  bool run() && {
    std::size_t files = 0, images = 0;  // by their names, which is enough for the progress bar and the workers
    for (Walk walk(places_, options_.shard); const auto found = walk.next(); ++files) {
      if (named_as_image(found->name)) ++images;
    }
    // While one batch is on a device, the next is being read and the last written.
    const std::size_t most = method_.images_together > 1 ? 2 * method_.images_together : options_.threads;
    const std::size_t workers = std::clamp<std::size_t>(images > 0 ? images : files, 1, most);
    Workshop shop{options_, method_, {options_, method_, images}, {options_.threads, most, workers}};
    Report& report = shop.report;
    catch_interrupts();
    on_threads(workers, [&] { work(shop); });

    const bool found_none = report.count(Action::purify) + report.count(Action::keep_existing) + report.failed() == 0;
    if (found_none && options_.shard.count == 1 && !interrupted()) {
      fail(io::path_text(options_.inputs.front()), options_.inputs.size() > 1 ? " and the other inputs" : "",
           ": no images were found among ", files, files == 1 ? " file" : " files");
    }
    const bool mirror = (options_.is_data_set() || options_.skip_existing) && !places_.top->is_command_line();
    if (mirror && options_.shard.index == 0 && is_folder(options_.output) && !places_.output_holds_inputs) {
      report_orphans(*places_.top, {options_.output, ""}, report);
    }
    report.close(!places_.one_file);
    if (interrupted()) {
      print_line("interrupted; run the command again with --skip-existing to finish");
      pass_on_interrupt();
      return false;
    }
    if (!shop.comparison.empty()) {
      write_comparison(shop.comparison, options_.compare);
    } else if (!options_.compare.empty() && report.failed() == 0) {
      print_line(io::path_text(options_.compare) + " was not written, since no image was purified");
    }
    if (!std::cout) fail("cannot write the JSON to standard output");
    return report.failed() == 0;
  }

 private:
  std::optional<Found> next() {
    const std::lock_guard lock(walk_mutex_);
    return interrupted() ? std::nullopt : walk_.next();
  }

  /// A failure is part of the outcome: one bad file does not stop the rest.
  void work(Workshop& shop) {
    for (iwmf::Scratch scratch; const auto found = next();) {
      const Task task = planner_.plan(*found);
      Outcome outcome{.error = task.refusal};
      shop.report.begin(task);
      try {
        if (task.action != Action::refuse && task.action != Action::skip) leftovers_.clear(task.output);
        if (task.action == Action::copy) copy_file_whole(task.input, task.output);
        if (task.action == Action::purify) FileWork(shop, task, outcome, scratch).run();
      } catch (const iwmf::Error& error) {
        outcome.error = error.what();
      } catch (const std::bad_alloc&) {
        outcome.error = io::path_text(task.input) + ": there is not enough memory; try --max-size, or fewer --threads";
      } catch (const std::exception& error) {
        outcome.error = io::path_text(task.input) + ": " + error.what();
      }
      const bool failed = !outcome.error.empty();
      if (failed && is_there(task.output) && !is_folder(task.output) && !places_.one_file &&
          !places_.is_beside_inputs(task.output)) {
        outcome.error += "; an earlier " + io::path_text(task.output) + " is still there";
      }
      if (!failed || !interrupted()) shop.report.finish(task, outcome);
    }
  }

  /// Names what an earlier run wrote for inputs that are gone.
  static void report_orphans(const Folder& inputs, const Folder& outputs, Report& report) {
    for (const auto* names : {&outputs.files(), &outputs.folders()}) {
      for (const std::string& name : *names) {
        const fs::path input = inputs.path_of(name), output = outputs.path_of(name);
        if (name.starts_with('.')) continue;
        if (!inputs.has_source_of(name)) report.say(io::path_text(output) + ": it has no input any more, and was kept");
        if (names == &outputs.folders() && access((input / ".").c_str(), R_OK) == 0 && !fs::is_symlink(output)) {
          report_orphans({input, ""}, {output, ""}, report);
        }
      }
    }
  }

  void write_comparison(const Comparison& comparison, const fs::path& path) {
    leftovers_.clear(path);
    io::naming(path, [&] {
      prepare_output(path);
      const io::Format format = io::format_of_extension(io::lower_extension(path)).value_or(io::Format::png);
      write_output(path, encode_picture({comparison.picture()}, format, std::nullopt));
    });
  }

  const Options& options_;
  const Places& places_;
  Method method_;
  Walk walk_{places_, options_.shard};
  std::mutex walk_mutex_;
  Planner planner_{places_, options_};
  Leftovers leftovers_;
};

}  // namespace purify
