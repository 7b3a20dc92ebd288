#pragma once
// The files of one shard, in a fixed order. Only the folders on the way to the current file are held in memory.

#include "places.hpp"
#include "task.hpp"

namespace purify {

struct Found {
  std::shared_ptr<const Folder> folder;
  std::string name;
  std::size_t order = 0;
  std::string error{};  ///< Why a subfolder of this name could not be read.
};

class Walk {
 public:
  Walk(const Places& places, const Options& options) : places_(places), shard_(options.shard) {
    levels_.push_back({places.top(), places.top()->is_command_line() ? "" : real_path(options.inputs.front())});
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
    if (loop || real == places_.real_output()) return;
    levels_.push_back({std::make_shared<Folder>(parent.path_of(name), parent.relative() / name), std::move(real)});
  }

  const Places& places_;
  Shard shard_;
  std::vector<Level> levels_;
  std::size_t images_dealt_ = 0, others_dealt_ = 0, found_ = 0;
};

/// Looks into a file, and decides what becomes of it.
inline Task plan_task(const Found& found, const Places& places, const Options& options) {
  const Folder& folder = *found.folder;
  Task task{.input = folder.path_of(found.name),
            .output = options.output,
            .format = places.format(),
            .name = (folder.relative() / found.name).generic_string(),
            .order = found.order,
            .expected = named_as_image(found.name)};
  const auto refuse = [&](const std::string& reason) {
    task.action = Action::refuse;
    task.refusal = io::path_text(task.input) + ": " + reason;
    return task;
  };
  if (!found.error.empty()) return refuse(found.error);

  if (!places.one_file()) {
    const FileKind kind = kind_of_file(task.input, folder.is_command_line(), options);
    task.output /= folder.relative();
    if (kind.image || (folder.is_command_line() && !options.copy_other)) {
      task.format = output_format(kind, options);
      if (!io::is_writable(*task.format)) {
        return refuse(
            join(io::format_name(*task.format),
                 " cannot be written; pass --format png to store a PNG under this name, or leave out --keep-names"));
      }
      task.output /= folder.output_name(found.name, *task.format, options);
      task.renamed = task.output.filename() != found.name;
    } else {
      std::error_code ignored;
      task.action = options.copy_other && !fs::is_other(task.input, ignored) ? Action::copy : Action::skip;
      task.output /= found.name;
      task.unpurified = kind.unpurified;
    }
  }
  if (task.action == Action::skip || is_standard_stream(task.output)) return task;

  std::error_code ignored;
  if (places.is_input(task.output) || real_path(task.output) == real_input(task.input)) {
    return refuse("its output " + io::path_text(task.output) + " would overwrite an input");
  }
  if (!options.compare.empty() && real_path(task.output) == real_path(options.compare)) {
    return refuse("its output has the name that --compare gives");
  }
  if (options.skip_existing && fs::is_regular_file(task.output, ignored)) {
    task.action = task.action == Action::purify ? Action::keep_existing : Action::keep_copy;
  }
  return task;
}

}  // namespace purify
