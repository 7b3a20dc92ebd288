#pragma once
// The picture of --compare: a row for each of the first images, with the input on the left and the output on the right.

#include <iwmf/core/resize.hpp>
#include <map>
#include <mutex>

namespace purify {

/// The size with the same proportions whose longer side is at most `longest`.
inline iwmf::Size fit_within(iwmf::Size size, std::size_t longest) {
  const std::size_t longer = std::max(size.height, size.width);
  if (longer <= longest) return size;
  const auto scale = [&](std::size_t side) { return std::max<std::size_t>(1, (side * longest + longer / 2) / longer); };
  return {scale(size.height), scale(size.width)};
}

inline iwmf::Size size_of(const iwmf::Image<float>& image) { return {image.shape(0), image.shape(1)}; }

/// Its members may be called from many threads.
class Comparison {
 public:
  /// The file's place in the job, and the image's in the file.
  using Place = std::pair<std::size_t, std::size_t>;

  static iwmf::Image<float> panel(const iwmf::Image<float>& image) {
    const iwmf::Size size = fit_within(size_of(image), longest_side);
    return size == size_of(image) ? image : iwmf::resize(image, size);
  }

  bool wants(Place place) {
    const std::lock_guard lock(mutex_);
    return rows_.size() < most_rows || place < rows_.rbegin()->first;
  }

  void add(Place place, iwmf::Image<float> before, iwmf::Image<float> after) {
    const std::lock_guard lock(mutex_);
    rows_[place] = {std::move(before), std::move(after)};
    if (rows_.size() > most_rows) rows_.erase(std::prev(rows_.end()));
  }

  [[nodiscard]] bool empty() const { return rows_.empty(); }

  [[nodiscard]] iwmf::Image<float> picture() const {
    std::size_t height = 0, column = 0, top = 0;
    for (const auto& [place, row] : rows_) {
      height += row.first.shape(0) + gap;
      column = std::max(column, row.first.shape(1));
    }
    iwmf::Image<float> sheet(iwmf::Shape{height - gap, 2 * column + gap, 3}, 1.0F);
    for (const auto& [place, row] : rows_) {
      draw(row.first, sheet, top, 0);
      draw(row.second, sheet, top, column + gap);
      top += row.first.shape(0) + gap;
    }
    return sheet;
  }

 private:
  static constexpr std::size_t most_rows = 8, longest_side = 1024, gap = 4;

  /// Over white.
  static void draw(const iwmf::Image<float>& image, iwmf::Image<float>& sheet, std::size_t top, std::size_t left) {
    const auto [height, width, channels] = image.shape();
    const std::size_t colours = iwmf::colour_channels(channels);
    for (std::size_t y = 0; y < height; ++y) {
      for (std::size_t x = 0; x < width; ++x) {
        const float alpha = colours < channels ? image(y, x, colours) : 1;
        for (std::size_t c = 0; c < 3; ++c) sheet(top + y, left + x, c) = 1 - alpha * (1 - image(y, x, c % colours));
      }
    }
  }

  std::mutex mutex_;
  std::map<Place, std::pair<iwmf::Image<float>, iwmf::Image<float>>> rows_;
};

}  // namespace purify
