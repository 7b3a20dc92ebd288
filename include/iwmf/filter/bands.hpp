#pragma once
// How the filter's work is cut up: into bands of rows, so that no second copy of a photo exists, and among threads.

#include <cmath>
#include <iwmf/core/run_options.hpp>
#include <iwmf/core/team.hpp>
#include <iwmf/filter/window_means.hpp>

namespace iwmf::detail {

/// Where some rows of some images lie in a call's batch. They are there once for each stream, a stream's together.
struct Band {
  std::vector<std::uint64_t> streams;
  std::size_t whole_height, top = 0, first_image = 0;
};

/// How many rows the windows that a band lacks can reach into it. Their effect travels only through windows that
/// overlap, in the order that they are applied, and fades as it spreads. Past this it is under a float's rounding.
inline std::size_t band_margin(double lambda, double side) {
  return static_cast<std::size_t>(side * (12 + 3 * side * std::sqrt(lambda) + lambda * side));
}

/// The random windows of one channel of a whole image, of which only those inside the band are given out.
class RandomWindows {
 public:
  static constexpr std::size_t at_once = 1024;

  RandomWindows(RandomStream random, std::size_t channel, const WindowLayout& window, const Shape& rows,
                const Band& band)
      : random_(random), channel_(static_cast<std::uint32_t>(channel)), window_(window), rows_(rows), band_(band) {}

  /// The index of the first value of each, from window number `first` on, and before number `count`.
  std::span<const std::size_t> draw(std::size_t first, std::size_t count) {
    const auto corner = [window = window_, rows = band_.whole_height - window_.rows + 1, top = band_.top,
                         columns = rows_[1] - window_.columns + 1](std::uint32_t y, std::uint32_t x) {
      return (uniform_below(y, rows) - top) * window.row_stride + uniform_below(x, columns) * window.pixel_stride;
    };
    const std::size_t length = std::min(at_once, count - first);
    constexpr std::size_t block = 2 * philox_lanes;
    for (std::size_t at = 0; at < length; at += block) {
      const WordLanes words = random_.block_words(channel_, (first + at) / block);
      for (std::size_t i = 0; i < philox_lanes; ++i) {
        corners_[at + 2 * i] = corner(words[0][i], words[1][i]);
        corners_[at + 2 * i + 1] = corner(words[2][i], words[3][i]);
      }
    }
    const std::size_t end = (rows_[0] - window_.rows + 1) * window_.row_stride;  // a corner above wraps round
    std::size_t inside = rows_[0] == band_.whole_height ? length : 0;
    for (std::size_t i = inside; i < length; ++i) {
      corners_[inside] = corners_[i];
      inside += corners_[i] < end ? 1 : 0;
    }
    return {corners_.data(), inside};
  }

 private:
  RandomStream random_;
  std::uint32_t channel_;
  WindowLayout window_;
  Shape rows_;
  const Band& band_;
  std::array<std::size_t, at_once> corners_;
};

/// Calls `filter(first value, its RandomWindows, stop check)` for each image's each channel, or once for the channels
/// that share their windows. The options are settled.
template <class T, class Filter>
void for_each_channel(Batch<T>& rows, const Band& band, const WindowLayout& window, const RunOptions& options,
                      const Filter& filter) {
  const std::size_t images = rows.shape(0) / band.streams.size(), passes = rows.shape(3) / window.channels;
  // A small image's channels stay on one thread, or they would fight over its cache lines.
  const std::size_t parts = window.cached ? 1 : passes;
  std::atomic<bool> stopped = false;
  Team(options.threads).for_each(rows.shape(0) * parts, [&](std::size_t task, std::size_t member) {
    const std::size_t index = task / parts;
    const RandomStream random(*options.seed, options.image_ids[band.first_image + index % images],
                              substream(band.streams[index / images], Branch::windows));
    for (std::size_t channel = task % parts; channel < passes; channel += parts) {
      RandomWindows windows(random, channel, window, image_shape(rows), band);
      filter(image_values(rows, index).data() + channel, windows, [&] {
        if (member == 0 && options.stop && options.stop()) stopped = true;
        return stopped.load();
      });
    }
  });
  if (stopped) throw Stopped();
}

}  // namespace iwmf::detail
