#pragma once
// The files of one shard, in a fixed order. Only the folders on the way to the current file are held in memory.

#include "places.hpp"

namespace purify {

struct Found {
  std::shared_ptr<const Folder> folder;
  std::string name;
  std::size_t order = 0;
  std::string error{};  ///< Why a subfolder of this name could not be read.

  [[nodiscard]] fs::path path() const { return folder->path_of(name); }
  [[nodiscard]] fs::path relative() const { return folder->relative() / name; }
};

class Walk {
 public:
  explicit Walk(const Places& places, Shard shard = {}) : places_(places), shard_(shard) {
    levels_.push_back({places.top(), places.top()->is_command_line() ? "" : real_path(places.top()->path_of("."))});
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

}  // namespace purify
