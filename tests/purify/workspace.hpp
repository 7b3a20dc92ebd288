#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "io/reference/libjpeg.hpp"
#include "io/reference/libpng.hpp"
#include "io/reference/libwebp.hpp"
#include "purify/process.hpp"
#include "support/catch.hpp"

namespace samples {

inline Arguments operator+(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// A filter with no windows changes nothing, which leaves only the reading and writing.
inline const Arguments unchanged{"--method", "iwmf", "--lambda", "0"};
inline const Arguments no_masks{"--purify", "*"};
inline const Arguments filtered{"--method", "iwmf", "--seed", "1"};

using Files = std::map<std::string, std::string>;

/// A folder to run the command in.
class Workspace : public TempFolder {
 public:
  [[nodiscard]] Process start(const Arguments& arguments, const std::function<void()>& set_up = {}) const {
    return {Arguments{IWMF_PURIFY} + arguments, path(), set_up};
  }

  [[nodiscard]] Ended run(const Arguments& arguments, const std::function<void()>& set_up = {}) const {
    return start(arguments, set_up).wait();
  }

  Ended succeed(const Arguments& arguments, const std::function<void()>& set_up = {}) const {
    Ended ended = run(arguments, set_up);
    CAPTURE(arguments, ended.err);
    REQUIRE(ended.status == 0);
    return ended;
  }

  /// Requires the status, one line of explanation, and no file made or changed. Returns the line.
  [[nodiscard]] std::string refusal(int status, const Arguments& arguments) const {
    const Files before = files(".");
    const Ended ended = run(arguments);
    CAPTURE(arguments, ended.err);
    CHECK(ended.status == status);
    CHECK(std::count(ended.err.begin(), ended.err.end(), '\n') == 1);
    CHECK((files(".") == before));
    return ended.err;
  }

  [[nodiscard]] std::string file(const fs::path& name) const { return load(path() / name); }
  [[nodiscard]] Pixels png(const fs::path& name) const { return libpng_read(file(name)); }

  /// Everything under a folder, hidden files too, by relative name.
  [[nodiscard]] Files files(const fs::path& folder) const {
    Files found;
    for (const auto& entry : fs::recursive_directory_iterator(path() / folder)) {
      if (entry.is_regular_file()) found[entry.path().lexically_relative(path() / folder)] = load(entry.path());
    }
    return found;
  }

  [[nodiscard]] Arguments names(const fs::path& folder) const {
    Arguments found;
    for (const auto& [name, content] : files(folder)) found.push_back(name);
    return found;
  }

  /// Fills the folder `in` with images of several sizes, in two subfolders.
  void save_images(std::size_t count) const {
    for (std::size_t i = 0; i < count; ++i) {
      save("in/" + std::to_string(i % 2) + "/" + std::to_string(i) + ".png", libpng_write(noise(8 + i, 16, 3)));
    }
  }
};

inline std::vector<nlohmann::json> json_lines(const std::string& text) {
  std::vector<nlohmann::json> records;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) records.push_back(nlohmann::json::parse(line));
  return records;
}

inline double psnr(const Pixels& first, const Pixels& second) {
  REQUIRE(first.values.size() == second.values.size());
  double sum = 0;
  for (std::size_t i = 0; i < first.values.size(); ++i) {
    sum += std::pow(1.0 * first.values[i] / first.maximum - 1.0 * second.values[i] / second.maximum, 2);
  }
  return -10 * std::log10(sum / static_cast<double>(first.values.size()));
}

inline Pixels channel_of(const Pixels& pixels, std::size_t channel) {
  Pixels plane{pixels.height, pixels.width, 1, pixels.maximum};
  for (std::size_t i = channel; i < pixels.values.size(); i += pixels.channels)
    plane.values.push_back(pixels.values[i]);
  return plane;
}

}  // namespace samples
