#pragma once
// All that a job prints: errors, lines of JSON, the progress bar and the summary.

#include <unistd.h>

#include <mutex>
#include <nlohmann/json.hpp>

#include "../job/task.hpp"
#include "../methods.hpp"
#include "progress_bar.hpp"
#include "suspicion.hpp"

namespace purify {

inline void print_line(std::string_view message) { std::cerr << "purify: " + io::printable(message) + '\n'; }

/// Files that had a line of their own, for the summary.
class NamedFiles {
 public:
  void add(const fs::path& path) {
    if (++count_ <= most_listed) names_ += (count_ == 1 ? "" : ", ") + io::path_text(path);
  }

  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] std::string text() const {
    return count_ > most_listed ? join(names_, " and ", count_ - most_listed, " more, named above") : names_;
  }

 private:
  static constexpr std::size_t most_listed = 20;
  std::size_t count_ = 0;
  std::string names_;
};

/// Its members may be called from many threads.
class Report {
 public:
  Report(const Options& options, const Method& method, std::size_t expected_images)
      : options_(options), method_(method), bar_(expected_images, !options.quiet && isatty(STDERR_FILENO) != 0) {}

  void begin(const Task& task) {
    const std::lock_guard lock(mutex_);
    if (task.action == Action::purify && !task.expected) bar_.add_to_total();
  }

  /// `share` is a part of the file's work.
  void advance(Outcome& outcome, double share) {
    const std::lock_guard lock(mutex_);
    outcome.share_done += share;
    bar_.advance(share);
  }

  /// Once a job.
  void warn_if_shrunk(const Task& task, iwmf::Size size) {
    const std::optional<iwmf::Size> fixed = method_.fixed_size();
    if (!fixed || (size.height <= fixed->height && size.width <= fixed->width)) return;
    const std::lock_guard lock(mutex_);
    if (std::exchange(warned_of_size_, true)) return;
    bar_.erase();
    print_line(
        join("warning: the model is fixed at ", fixed->width, " x ", fixed->height, ", so ", io::path_text(task.input),
             " (", size.width, " x ", size.height,
             ") is shrunk and enlarged again, and loses detail; --any-size runs a U-Net at each image's own size"));
  }

  void finish(const Task& task, const Outcome& outcome) {
    const std::lock_guard lock(mutex_);
    const bool failed = !outcome.error.empty();
    if (failed) {
      bar_.erase();
      print_line(outcome.error);
      failed_.add(task.input);
    } else {
      ++counts_.at(static_cast<std::size_t>(task.action));
      if (task.renamed) ++renamed_;
      if (task.may_hold_images) {
        bar_.erase();
        print_line(join(io::path_text(task.input), task.action == Action::skip ? ": skipped" : ": copied unpurified",
                        ", though it may hold images; to purify them, extract them first"));
        unpurified_.add(task.input);
      }
      if (const std::string suspicion = suspicion_of(outcome.screenings); !suspicion.empty()) {
        bar_.erase();
        print_line(join(io::path_text(task.input), ": ", suspicion));
        suspected_ += suspected_images(outcome.screenings).size();
      }
    }
    if (options_.json && (failed || task.action == Action::purify || task.action == Action::keep_existing)) {
      const bool picture_on_stdout = is_standard_stream(options_.output);
      if (stdout_is_terminal_ || picture_on_stdout) bar_.erase();
      (picture_on_stdout ? std::cerr : std::cout) << record(task, outcome).dump() + '\n' << std::flush;
    }
    if (task.action == Action::purify) {
      bar_.advance(1 - outcome.share_done);
    } else if (task.expected) {
      bar_.leave_out();
    }
  }

  void add_orphan(const fs::path& output) {
    bar_.erase();
    print_line(io::path_text(output) + ": it has no input any more, and was left as it is");
  }

  [[nodiscard]] std::size_t failed() const { return failed_.count(); }
  [[nodiscard]] std::size_t count(Action action) const { return counts_.at(static_cast<std::size_t>(action)); }

  void close(bool with_summary) {
    bar_.erase();
    const bool labels_broken = options_.copy_other && renamed_ > 0;
    if (with_summary && (!options_.quiet || failed() > 0 || unpurified_.count() > 0 || labels_broken || suspected_ > 0))
      print_line(summary());
  }

 private:
  static std::string json_text(const fs::path& path) { return io::printable(path.string(), io::Controls::keep); }

  [[nodiscard]] nlohmann::ordered_json record(const Task& task, const Outcome& outcome) const {
    nlohmann::ordered_json line{{"input", json_text(task.input)}};
    if (!outcome.error.empty()) {
      line["error"] = io::printable(outcome.error);
      return line;
    }
    line["output"] = json_text(task.output);
    if (task.action == Action::keep_existing) {
      line["skipped"] = true;
      return line;
    }
    line["seed"] = options_.seed;
    line["method"] = method_.name();
    line["settings"] = method_.settings();
    line["images"] = outcome.images;
    line["network_calls"] = outcome.network_calls;
    line["seconds"] = outcome.seconds;
    line["psnr"] = -10 * std::log10(outcome.mean_squared_error);  // null when nothing changed
    if (!outcome.screenings.empty()) add_screenings(line, outcome.screenings);
    return line;
  }

  [[nodiscard]] std::string summary() const {
    const Shard& shard = options_.shard;
    std::string text = shard.count > 1 ? join("shard ", shard.index, '/', shard.count, ": ") : "";
    text += join(count(Action::purify), " purified in ", std::fixed, std::setprecision(1), watch_.seconds(), " s");
    const auto add = [&](std::size_t number, const char* label) {
      if (number > 0) text += join(", ", number, label);
    };
    if (method_.guard()) text += join(", ", suspected_, " suspected");
    add(count(Action::keep_existing) + count(Action::keep_copy), " already there");
    add(count(Action::copy), " copied (not images)");
    add(count(Action::skip), " skipped (not images)");
    if (failed() > 0) text += join(", ", failed(), " failed: ", failed_.text());
    if (unpurified_.count() > 0)
      text += join("; ", unpurified_.count(), " not purified but may hold images: ", unpurified_.text());
    if (renamed_ > 0)
      text += join("; ", renamed_, renamed_ == 1 ? " name" : " names", " changed, which --keep-names prevents");
    return text;
  }

  const Options& options_;
  const Method& method_;
  std::mutex mutex_;
  Stopwatch watch_;
  ProgressBar bar_;
  std::array<std::size_t, action_count> counts_{};
  NamedFiles failed_, unpurified_;
  std::size_t renamed_ = 0, suspected_ = 0;
  bool warned_of_size_ = false;
  bool stdout_is_terminal_ = isatty(STDOUT_FILENO) != 0;
};

}  // namespace purify
