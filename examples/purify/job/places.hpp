#pragma once
// Where a job reads and writes. Whatever is wrong with that is found here, before the model is loaded.

#include <memory>
#include <set>

#include "folder.hpp"

namespace purify {

/// Standard input may come from a file too.
inline fs::path real_input(const fs::path& input) {
  return real_path(is_standard_stream(input) ? "/dev/stdin" : input);
}

class Places {
 public:
  bool one_file = false;  ///< OUTPUT names a file, not a folder.
  bool output_holds_inputs = false;
  std::optional<io::Format> format;  ///< The output type that the command line gives.
  fs::path real_output;
  std::shared_ptr<const Folder> top;

  explicit Places(const Options& options) : format(options.format), options_(options) {
    if (!is_standard_stream(options.output)) real_output = real_path(options.output);
    for (const fs::path& input : options.inputs) {
      if (input.empty()) wrong_usage("an INPUT is empty");
      real_inputs_.insert(real_input(input));
      if (real_input(input) == real_output || is_standard_stream(input)) continue;
      // A link counts both where it lies and where it leads.
      const fs::path lies_in = whole_path(input).parent_path();
      for (fs::path place : {real_path(lies_in), real_path(input).parent_path()}) {
        input_folders_.insert(place);
        while (place != real_output && place.has_relative_path()) place = place.parent_path();
        output_holds_inputs = output_holds_inputs || place == real_output;
      }
    }
    const fs::path& first = options.inputs.front();
    const bool alone = options.inputs.size() == 1;
    one_file = alone && !is_folder(first) && options.output.has_filename() && !is_folder(options.output);
    check_streams();
    if (one_file) {
      check_output_file();
    } else {
      check_output_folder();
    }
    const bool own_types = options.keep_names && !format;
    if (options.quality && !own_types && format != io::Format::jpeg && format != io::Format::webp) {
      wrong_usage("--quality is for JPEG and WebP output; choose one with --format");
    }
    if (!options.compare.empty()) check_comparison();
    if (alone && !is_standard_stream(first) && !is_there(first)) {
      io::naming(first, [&] { return io::InputFile(first); });  // throws the reason
    }
    top = alone && is_folder(first) ? io::naming(first, [&] { return std::make_shared<Folder>(first, ""); })
                                    : std::make_shared<Folder>(inputs_by_name());
  }

  /// Whether the path is an input, or lies in a part of an input folder that is read.
  [[nodiscard]] bool is_input(const fs::path& path) const {
    for (fs::path place = real_path(path);; place = place.parent_path()) {
      if (real_inputs_.contains(place)) return true;
      if (place == real_output || !place.has_relative_path()) return false;
    }
  }

  /// Whether the path is a file of the user's that lies among the inputs, and that -o does not name itself.
  [[nodiscard]] bool is_beside_inputs(const fs::path& path) const {
    return !one_file && is_there(path) &&
           (output_holds_inputs || input_folders_.contains(real_path(path).parent_path()));
  }

 private:
  void check_streams() const {
    const bool reads = std::any_of(options_.inputs.begin(), options_.inputs.end(), is_standard_stream);
    const bool writes = is_standard_stream(options_.output);
    if (reads && !one_file)
      wrong_usage("- is standard input, which must be the only INPUT, and -o must name a file or -");
    if (writes && !one_file)
      wrong_usage("-o - is standard output, which takes one file; for more, -o must name a folder");
    if ((reads || writes) && options_.shard.count > 1) wrong_usage("--shard cannot go with standard input or output");
    if (reads && isatty(STDIN_FILENO) != 0)
      wrong_usage("standard input is a terminal; pipe an image in, or name a file");
    if (writes && isatty(STDOUT_FILENO) != 0)
      wrong_usage("standard output is a terminal; redirect it, or give -o a file");
  }

  void check_output_file() {
    const fs::path& output = options_.output;
    if (is_standard_stream(output)) return;
    const auto named = io::format_of_extension(io::lower_extension(output));
    if (!named && (named_as_image(output) || (output.has_extension() && !options_.format))) {
      wrong_usage(io::path_text(output), ": the name must end in .png, .jpg, .webp, .bmp, .ppm, .pgm or .npy");
    }
    if (named && options_.format && named != options_.format) {
      wrong_usage(io::path_text(output), ": the name and --format give different types");
    }
    if (is_input(output)) wrong_usage(io::path_text(output), ": this would overwrite the input; choose another name");
    if (named) format = named;
  }

  void check_output_folder() {
    const fs::path& output = options_.output;
    if (!is_folder(output) && (is_there(output) || named_as_image(output))) {
      wrong_usage(io::path_text(output), ": with a folder or several inputs, -o must name a folder");
    }
    // `purify data/* -o data/clean` names its own output when it runs again.
    if (real_inputs_.erase(real_output) != 0 && real_inputs_.empty()) {
      wrong_usage(io::path_text(output), ": this would overwrite the input; choose another folder");
    }
  }

  void check_comparison() const {
    const fs::path& picture = options_.compare;
    const auto named = io::format_of_extension(io::lower_extension(picture));
    if (!named || named == io::Format::npy) {
      wrong_usage(io::path_text(picture), ": the name for --compare must end in .png, .jpg, .webp, .bmp or .ppm");
    }
    if ((is_there(picture) && is_input(picture)) || real_path(picture) == real_output) {
      wrong_usage(io::path_text(picture), ": --compare would overwrite an input or the output; choose another name");
    }
    if (options_.shard.count > 1) wrong_usage("--compare cannot go with --shard: every shard would write the picture");
  }

  [[nodiscard]] std::map<std::string, fs::path> inputs_by_name() const {
    std::map<std::string, fs::path> inputs;
    for (const fs::path& input : options_.inputs) {
      if (real_input(input) == real_output) continue;
      const auto [held, added] = inputs.emplace(whole_path(input).filename(), input);
      if (!added && real_path(held->second) != real_path(input)) {
        wrong_usage(io::path_text(held->second), " and ", io::path_text(input),
                    " would get one output name; give a folder that holds both, or run them apart");
      }
    }
    return inputs;
  }

  const Options& options_;
  std::set<fs::path> real_inputs_, input_folders_;
};

}  // namespace purify
