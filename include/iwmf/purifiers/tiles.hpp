#pragma once
// Overlapping tiles, which bound the memory that a large image takes.

#include <iwmf/core/image.hpp>
#include <iwmf/core/team.hpp>
#include <vector>

namespace iwmf::detail {

/// A tile's extent along one axis.
struct Extent {
  std::size_t start = 0, length = 0;
  std::size_t fade_in = 0, fade_out = 0;  ///< The overlaps with its neighbours.

  /// Neighbours' weights sum to 1, and are flat near a tile's border, where the network sees least.
  [[nodiscard]] double weight(std::size_t i) const {
    const auto ramp = [](std::size_t from_border, std::size_t overlap) {
      if (from_border >= overlap) return 1.0;
      const double share = (static_cast<double>(from_border) + 0.5) / static_cast<double>(overlap);
      return share * share * (3 - 2 * share);
    };
    return ramp(i, fade_in) * ramp(length - 1 - i, fade_out);
  }
};

/// Tiles start on multiples of the network's stride, so that neighbours see their overlap on the same grid.
inline std::vector<Extent> cut_axis(std::size_t length, std::size_t stride) {
  constexpr std::size_t longest_whole = 512;
  const std::size_t usual_step = length > 2048 ? 320 : 480;  // a photo leaves less memory for its tiles
  const std::size_t overlap = round_up(32, stride);
  if (length <= std::max(longest_whole, 2 * overlap)) return {{0, length}};
  const std::size_t span = length - overlap;
  const std::size_t step = round_up(ceil_div(span, ceil_div(span, usual_step)), stride);
  std::vector<Extent> extents;
  for (std::size_t start = 0; start < span; start += step) {
    extents.push_back(
        {start, std::min(step + overlap, length - start), start == 0 ? 0 : overlap, start + step < span ? overlap : 0});
  }
  return extents;
}

/// The same place in a run of images, as many times as there are copies.
struct Tile {
  std::size_t first_image, images;
  Extent rows, columns;
  std::size_t copies = 1;

  /// Calls visit(index in the whole batch, index in the tiles, row within the tile) for the start of each row.
  template <class Visit>
  void for_each_row(const Shape& whole, std::size_t threads, const Visit& visit) const {
    const std::size_t row_size = columns.length * whole[2];
    const std::size_t count = copies * images * rows.length;
    LightLoop{threads, count * row_size}.for_each(count, [&](std::size_t row) {
      const std::size_t image = first_image + row / rows.length % images, y = row % rows.length;
      visit(((image * whole[0] + rows.start + y) * whole[1] + columns.start) * whole[2], row * row_size, y);
    });
  }

  template <class T>
  [[nodiscard]] Batch<T> cut_from(const Batch<T>& whole, std::size_t threads) const {
    auto tile = empty_batch<T>(copies * images, {rows.length, columns.length, whole.shape(3)});
    for_each_row(image_shape(whole), threads, [&](std::size_t at, std::size_t place, std::size_t) {
      std::copy_n(whole.data() + at, columns.length * whole.shape(3), tile.data() + place);
    });
    return tile;
  }
};

/// Blends one row of tiles at a time, and keeps its overlap with the next. Tiles hold one sample's images after
/// another's.
template <class T>
class TileRow {
 public:
  TileRow(std::size_t images, std::size_t samples, const Shape& shape, std::size_t threads)
      : sums_(empty_batch<T>(images * samples, shape)), images_(images), threads_(threads) {
    sums_.fill(0);
  }

  void add(const Extent& rows, const Extent& columns, const Batch<T>& values) {
    std::vector<T> across;
    for (std::size_t x = 0; x < columns.length; ++x)
      across.insert(across.end(), values.shape(3), static_cast<T>(columns.weight(x)));
    const Tile tile{0, sums_.shape(0), {0, rows.length}, columns};
    tile.for_each_row(image_shape(sums_), threads_, [&](std::size_t at, std::size_t place, std::size_t y) {
      for_each_index(across.size(),
                     [down = static_cast<T>(rows.weight(y)), from = values.data() + place, to = sums_.data() + at,
                      weights = across.data()](std::size_t i) { to[i] += down * weights[i] * from[i]; });
    });
  }

  /// Clamps the rows that are complete, and counts them into a mean of `earlier_samples` samples.
  void move_into(Batch<T>& mean, std::size_t first_image, const Extent& rows, std::size_t earlier_samples) {
    const std::size_t row_size = sums_.shape(2) * sums_.shape(3);
    const Tile complete{first_image, images_, {rows.start, rows.length - rows.fade_out}, {0, sums_.shape(2)}};
    complete.for_each_row(image_shape(mean), threads_, [&](std::size_t at, std::size_t place, std::size_t y) {
      T* const to = mean.data() + at;
      std::size_t samples = earlier_samples;
      for (std::size_t image = place / row_size / complete.rows.length; image < sums_.shape(0); image += images_) {
        T* const from = image_values(sums_, image).data() + y * row_size;
        if (++samples == 1) {
          for_each_index(row_size, [to, from](std::size_t i) { to[i] = clamped_to_unit(from[i]); });
        } else {
          for_each_index(row_size, [to, from, n = static_cast<T>(samples)](std::size_t i) {
            to[i] += (clamped_to_unit(from[i]) - to[i]) / n;
          });
        }
        std::fill_n(from, row_size, T{0});
      }
    });
    for (std::size_t image = 0; image < sums_.shape(0); ++image) {
      T* const top = image_values(sums_, image).data();
      std::swap_ranges(top, top + rows.fade_out * row_size, top + complete.rows.length * row_size);
    }
  }

 private:
  Batch<T> sums_;
  std::size_t images_, threads_;
};

}  // namespace iwmf::detail
