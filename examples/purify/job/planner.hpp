#pragma once
// Finds each file, looks into it, and decides what becomes of it.

#include "places.hpp"
#include "task.hpp"

namespace purify {

struct Found {
  std::shared_ptr<const Folder> folder;
  std::string name;
  std::size_t order = 0;
  std::string error{};  ///< Why a subfolder of this name could not be read.

  [[nodiscard]] fs::path path() const { return folder->path_of(name); }
  [[nodiscard]] fs::path relative() const { return folder->relative() / name; }
};

/// The files of one shard, in a fixed order. Only the folders on the way to the current file are held in memory.
class Walk {
 public:
  explicit Walk(const Places& places, Shard shard = {}) : places_(places), shard_(shard) {
    levels_.push_back({places.top, places.top->is_command_line() ? "" : real_path(places.top->path_of("."))});
  }

  std::optional<Found> next() {
    while (!levels_.empty()) {
      Level& level = levels_.back();
      const std::shared_ptr<const Folder> folder = level.folder;
      if (level.files_done < folder->files().size()) {
        const std::string& name = folder->files()[level.files_done++];
        if (is_mine(name)) return Found{folder, name, found_++};
      } else if (level.folders_done < folder->folders().size()) {
        const std::string& name = folder->folders()[level.folders_done++];
        try {
          enter(*folder, name);
        } catch (const iwmf::Error& error) {
          if (shard_.index == 0) return Found{folder, name, found_++, error.what()};
        }
      } else {
        levels_.pop_back();
      }
    }
    return std::nullopt;
  }

 private:
  struct Level {
    std::shared_ptr<const Folder> folder;
    fs::path real;
    std::size_t files_done = 0, folders_done = 0;
  };

  /// Images and other files are dealt apart, or of two shards one would get every image and one every caption.
  bool is_mine(const std::string& name) {
    return (named_as_image(name) ? images_dealt_ : others_dealt_)++ % shard_.count == shard_.index;
  }

  void enter(const Folder& parent, const std::string& name) {
    fs::path real = real_path(parent.path_of(name));
    const bool loop =
        std::any_of(levels_.begin(), levels_.end(), [&](const Level& level) { return level.real == real; });
    if (loop || real == places_.real_output) return;
    levels_.push_back({std::make_shared<Folder>(parent.path_of(name), parent.relative() / name), std::move(real)});
  }

  const Places& places_;
  Shard shard_;
  std::vector<Level> levels_;
  std::size_t images_dealt_ = 0, others_dealt_ = 0, found_ = 0;
};

/// Its members may be called from many threads.
class Planner {
 public:
  Planner(const Places& places, const Options& options) : places_(places), options_(options) {}

  Task plan(const Found& found) {
    Task task{.input = found.path(),
              .output = options_.output,
              .format = places_.format,
              .name = found.relative().generic_string(),
              .order = found.order,
              .expected = named_as_image(found.name)};
    try {
      if (!found.error.empty()) fail(found.error);
      if (!places_.one_file) choose_action(found, task);
      if (task.action != Action::skip && !is_standard_stream(task.output)) check_output(task);
    } catch (const iwmf::Error& error) {
      task.action = Action::refuse;
      task.refusal = join(io::path_text(task.input), ": ", error.what());
    }
    return task;
  }

 private:
  void choose_action(const Found& found, Task& task) {
    const FileType type = type_of_file(task.input, found.relative(), options_);
    // With --copy-other, it is the shell that has named it: purify data/*
    const bool named = found.folder->is_command_line() && !options_.copy_other;
    const bool kept = matches(task.name, options_.copy);
    task.output /= found.relative();
    if (kept || !(named || type.is_image())) {
      std::error_code ignored;
      const bool plain = !fs::is_other(task.input, ignored) && !is_folder(task.input);
      task.action = (kept || options_.copy_other) && plain ? Action::copy : Action::skip;
      task.may_hold_images = !kept && type.kind == io::FileKind::container;
      return;
    }
    task.format = output_format(type.format, options_);
    if (!named && !matches(task.name, options_.purify)) {
      if (const std::string doubt = io::ambiguity(type.kind, [&] { return has_photos(); }); !doubt.empty()) fail(doubt);
    }
    if (!io::is_writable(*task.format)) {
      fail(io::format_name(*task.format),
           " cannot be written; pass --format png to store a PNG under this name, or leave out --keep-names");
    }
    task.output.replace_filename(found.folder->output_name(found.name, *task.format, options_));
    task.renamed = task.output.filename() != found.name;
  }

  void check_output(Task& task) const {
    const std::string output = io::path_text(task.output);
    if (places_.is_input(task.output) || real_path(task.output) == real_input(task.input)) {
      fail("its output ", output, " would overwrite an input");
    }
    if (!options_.compare.empty() && real_path(task.output) == real_path(options_.compare)) {
      fail("its output has the name that --compare gives");
    }
    std::error_code ignored;
    if (options_.skip_existing && fs::is_regular_file(task.output, ignored)) {
      task.action = task.action == Action::purify ? Action::keep_existing : Action::keep_copy;
    } else if (places_.is_beside_inputs(task.output)) {
      fail("its output would overwrite ", output, ", which lies among the inputs; give -o a folder of its own");
    }
  }

  /// Of the whole job, so that shards agree. It looks only as far as the first photo.
  bool has_photos() {
    std::call_once(searched_, [&] {
      Walk walk(places_);
      for (auto found = walk.next(); found && !has_photos_; found = walk.next()) {
        has_photos_ = type_of_file(found->path(), found->relative(), options_).kind == io::FileKind::photo;
      }
    });
    return has_photos_;
  }

  const Places& places_;
  const Options& options_;
  std::once_flag searched_;
  bool has_photos_ = false;
};

}  // namespace purify
