#pragma once
// Overlapping tiles, which bound the memory that a large image takes.

#include <iwmf/core/image.hpp>
#include <iwmf/core/team.hpp>
#include <vector>

namespace iwmf::detail {

/// A tile's extent along one axis.
struct Stretch {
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
inline std::vector<Stretch> cut_axis(std::size_t length, std::size_t stride) {
  constexpr std::size_t longest_whole = 512;
  constexpr std::size_t usual_step = 480;
  const std::size_t overlap = round_up(32, stride);
  if (length <= std::max(longest_whole, 2 * overlap)) return {{0, length}};
  const std::size_t span = length - overlap;
  const std::size_t step = round_up(ceil_div(span, ceil_div(span, usual_step)), stride);
  std::vector<Stretch> stretches;
  for (std::size_t start = 0; start < span; start += step) {
    stretches.push_back(
        {start, std::min(step + overlap, length - start), start == 0 ? 0 : overlap, start + step < span ? overlap : 0});
  }
  return stretches;
}

/// The same tile of a run of images.
struct Piece {
  std::size_t first_image, images;
  Stretch rows, columns;

  /// Calls visit(index in the whole batch, index in the tiles, row within the tile) for the start of each row.
  template <class Visit>
  void for_each_row(const Shape& whole, std::size_t threads, const Visit& visit) const {
    const std::size_t row_size = columns.length * whole[2];
    LightLoop{threads, images * rows.length * row_size}.for_each(images * rows.length, [&](std::size_t row) {
      const std::size_t image = first_image + row / rows.length, y = row % rows.length;
      visit(((image * whole[0] + rows.start + y) * whole[1] + columns.start) * whole[2], row * row_size, y);
    });
  }

  template <class T>
  [[nodiscard]] Batch<T> cut_from(const Batch<T>& whole, std::size_t threads = 1) const {
    auto tile = empty_batch<T>(images, {rows.length, columns.length, whole.shape(3)});
    for_each_row(image_shape(whole), threads, [&](std::size_t at, std::size_t place, std::size_t) {
      std::copy_n(whole.data() + at, columns.length * whole.shape(3), tile.data() + place);
    });
    return tile;
  }

  template <class T>
  void blend_into(Batch<T>& whole, const Batch<T>& tile, std::size_t threads) const {
    std::vector<T> across;
    for (std::size_t x = 0; x < columns.length; ++x)
      across.insert(across.end(), tile.shape(3), static_cast<T>(columns.weight(x)));
    for_each_row(image_shape(whole), threads, [&](std::size_t at, std::size_t place, std::size_t y) {
      const T* const from = tile.data() + place;
      const auto down = static_cast<T>(rows.weight(y));
      for_each_index(across.size(), [down, from, to = whole.data() + at, weights = across.data()](std::size_t i) {
        to[i] += down * weights[i] * from[i];
      });
    });
  }
};

/// Blends one row of tiles at a time, and keeps its overlap with the next. Tiles hold one draw's images after
/// another's.
template <class T>
class TileRow {
 public:
  TileRow(std::size_t images, std::size_t draws, const Shape& shape, std::size_t threads)
      : sums_(empty_batch<T>(images * draws, shape)), images_(images), threads_(threads) {
    sums_.fill(0);
  }

  void add(Piece piece, const Batch<T>& tile) {
    piece.first_image = piece.rows.start = 0;
    piece.images = sums_.shape(0);
    piece.blend_into(sums_, tile, threads_);
  }

  /// Clamps the rows that are complete, and counts them into a mean of `earlier_draws` draws.
  void move_into(Batch<T>& mean, std::size_t first_image, const Stretch& rows, std::size_t earlier_draws) {
    const std::size_t row_size = sums_.shape(2) * sums_.shape(3);
    const Piece complete{first_image, images_, {rows.start, rows.length - rows.fade_out}, {0, sums_.shape(2)}};
    complete.for_each_row(image_shape(mean), threads_, [&](std::size_t at, std::size_t place, std::size_t y) {
      T* const to = mean.data() + at;
      if (earlier_draws == 0) std::fill_n(to, row_size, T{0});
      std::size_t draws = earlier_draws;
      for (std::size_t image = place / row_size / complete.rows.length; image < sums_.shape(0); image += images_) {
        T* const from = image_values(sums_, image).data() + y * row_size;
        for_each_index(row_size, [to, from, n = static_cast<T>(++draws)](std::size_t i) {
          to[i] += (clamped_to_unit(from[i]) - to[i]) / n;
          from[i] = 0;
        });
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
