#pragma once
// All that a job prints: errors, lines of JSON, the progress bar and the summary.

#include <mutex>
#include <nlohmann/json.hpp>

#include "../job/task.hpp"
#include "../methods.hpp"
#include "progress_bar.hpp"

namespace purify {

inline void print_line(std::string_view message) { std::cerr << "purify: " + io::printable(message) + '\n'; }

/// Its members may be called from many threads.
class Report {
 public:
  Report(const Options& options, const Method& method, std::size_t expected_images)
      : options_(options), method_(method), total_(expected_images) {}

  /// A file that takes no work leaves the total, so that it does not flatter the rate.
  void begin(const Task& task) {
    const std::lock_guard lock(mutex_);
    if (task.action == Action::purify && !task.expected) ++total_;
    if (task.action != Action::purify && task.expected && total_ > 0) --total_;
  }

  /// `share` is a part of the file's work.
  void advance(Outcome& outcome, double share) {
    constexpr double redraw_seconds = 0.1;
    const std::lock_guard lock(mutex_);
    outcome.share_done += share;
    done_ += share;
    if (done_ <= 0 || total_ == 0 || watch_.seconds() < redraw_at_) return;
    bar_.show(progress_text(done_, total_, watch_.seconds()));
    redraw_at_ = watch_.seconds() + redraw_seconds;
  }

  /// Once a job.
  void warn_if_shrunk(const Task& task, iwmf::Size size) {
    const std::optional<iwmf::Size> fixed = method_.network ? method_.network->size : std::nullopt;
    if (!fixed || (size.height <= fixed->height && size.width <= fixed->width)) return;
    const std::lock_guard lock(mutex_);
    if (std::exchange(warned_of_size_, true)) return;
    bar_.show("");
    print_line(
        join("warning: the model is fixed at ", fixed->width, " x ", fixed->height, ", so ", io::path_text(task.input),
             " (", size.width, " x ", size.height,
             ") is shrunk and enlarged again, and loses detail; --any-size runs a U-Net at each image's own size"));
  }

  void finish(const Task& task, Outcome& outcome) {
    if (task.action == Action::purify) advance(outcome, 1 - outcome.share_done);
    const std::lock_guard lock(mutex_);
    if (outcome.error.empty()) {
      add_success(task, outcome);
    } else {
      say(outcome.error);
      failed_.add(task.input);
    }
    if (options_.json &&
        (!outcome.error.empty() || task.action == Action::purify || task.action == Action::keep_existing)) {
      const bool picture_on_stdout = is_standard_stream(options_.output);
      if (stdout_is_terminal_ || picture_on_stdout) bar_.show("");
      (picture_on_stdout ? std::cerr : std::cout) << record(task, outcome).dump() + '\n' << std::flush;
    }
  }

  /// One line, which not even --quiet holds back. For one thread at a time.
  void say(const std::string& message) {
    bar_.show("");
    print_line(message);
    said_ = true;
  }

  [[nodiscard]] std::size_t failed() const { return failed_.count; }
  std::size_t count(Action action) { return counts_[action]; }

  void close(bool with_summary) {
    bar_.show("");
    const bool labels_broken = options_.copy_other && renamed_ > 0;
    if (with_summary && (!options_.quiet || said_ || labels_broken)) print_line(summary());
    constexpr std::size_t face_side = 112;  // no common model shrinks an image further
    const bool size_unknown = method_.record.dump().find("\"multiscale\"") != std::string::npos;
    const bool may_miss = size_unknown && coarsest_ > face_side;
    if (options_.quiet || finest_ == 0 || !(with_summary || may_miss)) return;
    print_line(join("covered shorter sides of ", finest_, finest_ > coarsest_ ? join(" down to ", coarsest_) : "",
                    " pixels",
                    may_miss ? "; for a model that looks at less, as a face matcher does at 112, give --size" : ""));
  }

 private:
  /// Files that had a line of their own, for the summary.
  struct NamedFiles {
    static constexpr std::size_t most_listed = 20;
    std::size_t count = 0;
    std::string names{};

    void add(const fs::path& path) {
      if (++count <= most_listed) names += (count == 1 ? "" : ", ") + io::path_text(path);
      if (count == most_listed + 1) names += " and more, named above";
    }
  };

  using Alarm = std::pair<std::string_view, bool iwmf::Screening::*>;
  static constexpr std::array<Alarm, 2> alarms{
      {{"suspected", &iwmf::Screening::suspected}, {"retake", &iwmf::Screening::retake}}};

  static std::vector<std::size_t> images_with(bool iwmf::Screening::*alarm, const Outcome& outcome) {
    std::vector<std::size_t> indices;
    for (std::size_t i = 0; i < outcome.screenings.size(); ++i) {
      if (outcome.screenings[i].*alarm) indices.push_back(i);
    }
    return indices;
  }

  static std::string json_text(const fs::path& path) { return io::printable(path.string(), io::Controls::keep); }

  void add_success(const Task& task, const Outcome& outcome) {
    const std::string name = io::path_text(task.input) + ": ";
    ++counts_[task.action];
    if (task.renamed) ++renamed_;
    if (!outcome.scales.empty()) {
      finest_ = std::max(finest_, outcome.scales.front());
      coarsest_ = std::max(coarsest_, outcome.scales.back());
    }
    if (task.may_hold_images) {
      say(join(name, task.action == Action::skip ? "skipped" : "copied unpurified",
               ", though it may hold images; to purify them, extract them first"));
      unpurified_.add(task.input);
    }
    for (const auto& [word, alarm] : alarms) {
      const std::size_t images = images_with(alarm, outcome).size(), all = outcome.screenings.size();
      alarmed_[word] += images;
      if (images == 0) continue;
      say(join(name, word, ": ", all == 1 ? outcome.screenings[0].reason() : join(images, " of its ", all, " images")));
    }
  }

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
    line["method"] = method_.name;
    line["settings"] = method_.record;
    line["images"] = outcome.images;
    line["network_calls"] = outcome.network_calls;
    line["scales"] = outcome.scales;
    line["seconds"] = outcome.seconds;
    line["psnr"] = -10 * std::log10(outcome.mean_squared_error);  // null when nothing changed
    if (outcome.screenings.empty()) return line;

    // The worst of an array's images speaks for it.
    line["agreement"] = std::ranges::min(outcome.screenings, {}, &iwmf::Screening::agreement).agreement;
    line["noise"] = std::ranges::max(outcome.screenings, {}, &iwmf::Screening::noise).noise;
    for (const auto& [word, alarm] : alarms) {
      line[join(word)] = !images_with(alarm, outcome).empty();
      if (outcome.images > 1) line[join(word, "_images")] = images_with(alarm, outcome);
    }
    return line;
  }

  std::string summary() {
    const Shard& shard = options_.shard;
    std::string text = shard.count > 1 ? join("shard ", shard.index, '/', shard.count, ": ") : "";
    text += join(count(Action::purify), " purified in ", std::fixed, std::setprecision(1), watch_.seconds(), " s");
    const auto add = [&](std::size_t number, const char* label) {
      if (number > 0) text += join(", ", number, label);
    };
    if (method_.guard) text += join(", ", alarmed_["suspected"], " suspected");
    add(alarmed_["retake"], " to retake");
    add(count(Action::keep_existing) + count(Action::keep_copy), " already there");
    add(count(Action::copy), " copied (not images)");
    add(count(Action::skip), " skipped (not images)");
    if (failed() > 0) text += join(", ", failed(), " failed: ", failed_.names);
    if (unpurified_.count > 0)
      text += join("; ", unpurified_.count, " not purified but may hold images: ", unpurified_.names);
    if (renamed_ > 0)
      text += join("; ", renamed_, renamed_ == 1 ? " name" : " names", " changed, which --keep-names prevents");
    return text;
  }

  const Options& options_;
  const Method& method_;
  std::mutex mutex_;
  Stopwatch watch_;
  StatusLine bar_{!options_.quiet};
  std::size_t total_, renamed_ = 0, finest_ = 0, coarsest_ = 0;
  double done_ = 0, redraw_at_ = 0;
  std::map<Action, std::size_t> counts_;
  NamedFiles failed_, unpurified_;
  std::map<std::string_view, std::size_t> alarmed_;
  bool warned_of_size_ = false, said_ = false;
  bool stdout_is_terminal_ = isatty(STDOUT_FILENO) != 0;
};

}  // namespace purify
