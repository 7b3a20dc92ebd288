#pragma once
// Whether a .npy array that was found in a folder is images or labels. In doubt it is never altered as a copy.

#include <map>
#include <set>

#include "../options.hpp"

namespace purify {

enum class ArrayKind {
  labels,
  doubtful,
  readable,  ///< Doubtful, but it can be read as images with the options given.
  images
};

/// One 32 x 32 colour image. A smaller file of a type that cannot be looked into is taken for labels.
inline constexpr std::uint64_t small_image_bytes = 3072;

/// The axes of an array, if it were images.
struct ArrayAxes {
  std::size_t height = 0, width = 1;
  std::size_t channels = 1;  ///< Their number.
  bool certain = true;       ///< Or only --layout can say.

  explicit ArrayAxes(const std::vector<std::size_t>& shape) {
    const std::size_t rank = shape.size();
    if (rank == 2) return;
    const bool last = shape[rank - 1] <= 4;
    const bool first = shape[rank - 3] <= 4;
    height = last ? rank - 3 : rank - 2;
    width = height + 1;
    channels = last ? shape[rank - 1] : first ? shape[rank - 3] : 1;
    certain = rank <= 4 && last != first && !(rank == 3 && shape[0] == 2);
  }
};

/// What a sample of the first plane shows. `head` is the start of the file.
class Texture {
 public:
  Texture(const io::NpyHeader& header, io::ByteView head, const ArrayAxes& axes) {
    constexpr std::size_t most_samples = 128;  // along each axis
    const std::vector<std::size_t> strides = header.strides();
    const std::size_t held = (head.size() - header.data_offset) / header.item_size;
    const std::size_t down = strides[axes.height];
    const std::size_t right = strides[axes.width];
    const std::size_t rows = std::min(header.shape[axes.height], held / down + 1);
    const std::size_t columns = std::min(header.shape[axes.width], held / right + 1);
    for (std::size_t y = 0; y + 1 < rows; y += rows / most_samples + 1) {
      for (std::size_t x = 0; x + 1 < columns; x += columns / most_samples + 1) {
        const std::size_t item = y * down + x * right;
        if (item + std::max(down, right) >= held) break;
        add(x, header.value(head, item), header.value(head, item + down), header.value(head, item + right));
      }
    }
  }

  /// Neighbours correlate by over a half along both axes, as they do not in a table with a row for each example.
  [[nodiscard]] bool smooth() const {
    return count_ > 0 && std::max(steps_down_, steps_right_) < squares_ - sum_ * sum_ / count_;
  }

  /// Every row is near the mean row, as the landmarks of aligned faces are.
  [[nodiscard]] bool rows_alike() const {
    double explained = 0;
    for (const auto& [x, column] : columns_) explained += column.sum * column.sum / column.count;
    return count_ > 0 && squares_ - explained < 0.3 * (squares_ - sum_ * sum_ / count_);
  }

  /// A map of classes has few values, in flat regions.
  [[nodiscard]] bool shaded() const {
    return levels_.size() >= many_levels ? flat_ < 0.9 * count_ : levels_.size() >= 7 && flat_ < 0.25 * count_;
  }

  [[nodiscard]] bool within(double low, double high) const { return low_ >= low && high_ <= high; }
  [[nodiscard]] bool zeros_and_ones() const { return levels_ == std::set<double>{0, 1}; }

 private:
  static constexpr std::size_t many_levels = 32;

  struct Column {
    double count = 0, sum = 0;
  };

  void add(std::size_t x, double value, double below, double beside) {
    if (!std::isfinite(value + below + beside)) {
      high_ = HUGE_VAL;
      return;
    }
    ++count_;
    ++columns_[x].count;
    columns_[x].sum += value;
    sum_ += value;
    squares_ += value * value;
    steps_down_ += (value - below) * (value - below);
    steps_right_ += (value - beside) * (value - beside);
    if (value == below && value == beside) ++flat_;
    low_ = std::min(low_, value);
    high_ = std::max(high_, value);
    if (levels_.size() < many_levels) levels_.insert(value);
  }

  double count_ = 0, sum_ = 0, squares_ = 0, steps_down_ = 0, steps_right_ = 0, flat_ = 0;
  double low_ = HUGE_VAL, high_ = -HUGE_VAL;
  std::set<double> levels_;
  std::map<std::size_t, Column> columns_;
};

inline ArrayKind kind_of_numbers(const io::NpyHeader& header, io::ByteView head, const iwmf::NpyOptions& options) {
  const std::vector<std::size_t>& shape = header.shape;
  if (shape.size() < 2 || header.count() == 0) return ArrayKind::labels;
  const bool bytes = header.kind == 'u' && header.item_size == 1;
  const bool pixel_type = bytes || header.kind == 'f';
  const std::size_t given_axes = io::npy_layout_names.at(static_cast<std::size_t>(options.layout)).size();
  if (pixel_type && given_axes == shape.size()) return ArrayKind::images;

  const ArrayAxes axes(shape);
  const Texture texture(header, head, axes);
  const auto [black, white] = options.range.value_or(std::array<double, 2>{0, bytes ? 255.0 : 1.0});
  const bool in_range = texture.within(black, white);
  const auto [shorter, longer] = std::minmax(shape[axes.height], shape[axes.width]);
  const bool narrow = shorter < 8;
  const bool column = narrow && longer > 2 * shorter;  // a few numbers for each example
  const bool square = shorter == longer;
  const bool batch = shape.size() == 4;
  const bool points = axes.channels == 2 || (!square && !batch && texture.rows_alike());
  const bool photo = !points && shorter >= (axes.channels == 3 ? 8U : 16U) && texture.smooth() && texture.shaded();
  const bool readable = pixel_type && axes.certain;
  if (readable && !texture.zeros_and_ones()) {
    // Out of range, it fails and names --range.
    if (photo && (in_range || axes.channels == 3)) return ArrayKind::images;
    // Noise, attacks and drawings are known by their shape alone. Points and boxes have sides that differ.
    const bool colour = axes.channels == 3 && (square || (batch && bytes && !column));
    const bool grey = shape.size() > 2 && axes.channels == 1 && square && texture.shaded();
    if (in_range && (colour || grey)) return ArrayKind::images;
  }
  const bool table = !texture.smooth() && (!pixel_type || texture.zeros_and_ones() || !texture.within(black, 255));
  if (shape.size() > 2 ? column : narrow || table) return ArrayKind::labels;
  return readable && in_range ? ArrayKind::readable : ArrayKind::doubtful;
}

/// Throws if the header is damaged.
inline ArrayKind kind_of_array(io::ByteView head, std::uint64_t file_size, const iwmf::NpyOptions& options) {
  try {
    return kind_of_numbers(io::parse_npy_header(head), head, options);
  } catch (const io::NotNumbers&) {
    // A pickled object may be anything, and so may a field with a shape of its own: ('image', '|u1', (32, 32)).
    const std::string_view header = io::as_text(head).substr(0, io::as_text(head).find('}', 12));
    const bool open = header.find("|O") != std::string_view::npos || header.find("))") != std::string_view::npos;
    return open && file_size >= small_image_bytes ? ArrayKind::doubtful : ArrayKind::labels;
  }
}

}  // namespace purify
