#pragma once
// Fits images to a network and back: resized if its size is fixed and else tiled, grey as RGB, and in batches.

#include <iwmf/core/resize.hpp>
#include <iwmf/diffusion/run.hpp>
#include <iwmf/purifiers/tiles.hpp>

namespace iwmf::detail {

/// Repeats a single channel, or averages several into one.
template <class T>
Batch<T> with_channels(Batch<T> batch, std::size_t channels) {
  const std::size_t given = batch.shape(3);
  if (given == channels) return batch;
  auto result = empty_batch<T>(batch.shape(0), {batch.shape(1), batch.shape(2), channels});
  for (std::size_t pixel = 0; pixel < batch.size() / given; ++pixel) {
    const T* from = batch.data() + pixel * given;
    std::fill_n(result.data() + pixel * channels, channels,
                std::accumulate(from, from + given, T{0}) / static_cast<T>(given));
  }
  return result;
}

/// Draws that share their network calls.
struct DrawGroup {
  std::size_t earlier_draws = 0;
  std::vector<std::uint64_t> streams{};
};

class Fitting {
 public:
  Fitting(const NetworkInfo& info, Size size)
      : info_(info),
        rows_(info.size ? std::vector{Stretch{0, size.height}} : cut_axis(size.height, info.size_multiple)),
        columns_(info.size ? std::vector{Stretch{0, size.width}} : cut_axis(size.width, info.size_multiple)) {}

  /// For a model that takes a single image of this shape.
  static Fitting one_by_one(const Shape& shape, Size size) {
    return {{.size = Size{shape[0], shape[1]}, .channels = shape[2], .batch_pixels = 1}, size};
  }

  [[nodiscard]] std::size_t tiles() const { return rows_.size() * columns_.size(); }

  /// What an image, or a tile of this shape, becomes for the network.
  [[nodiscard]] Shape fitted(const Shape& shape) const {
    const Size size = info_.size.value_or(Size{shape[0], shape[1]});
    return {size.height, size.width, shape[2] == 1 && info_.channels == 3 ? 3 : shape[2]};
  }

  /// How many draws of these images fit one call. Only a network that asks for larger batches than usual gets several:
  /// any other may count on a call for each draw.
  template <class T>
  [[nodiscard]] std::size_t draws_per_call(const Batch<T>& images) const {
    if (info_.batch_pixels <= NetworkInfo{}.batch_pixels) return 1;
    const Shape given = image_shape(images), seen = fitted(given);
    const std::size_t pixels = images.shape(0) * std::max(given[0] * given[1], seen[0] * seen[1]);
    return std::max<std::size_t>(1, info_.batch_pixels / std::max<std::size_t>(1, pixels));
  }

  /// Runs `restore(piece, run)`, which makes `calls` network calls, on every piece. The result is clamped to [0, 1].
  template <class T, class Restore>
  [[nodiscard]] Batch<T> apply(const Batch<T>& images, const RunOptions& options, std::size_t calls,
                               const Restore& restore) const {
    auto result = Batch<T>::from_shape(images.shape());
    const auto cut = [&](const Piece& piece) { return piece.cut_from(images, options.threads); };
    mix_into(result, {.streams = {options.stream}}, cut, options, calls, restore);
    return result;
  }

  /// The same for a group of the draws whose mean is `mean`. `cut(piece)` gives the piece of each, one after another.
  /// It holds only one row of tiles besides.
  template <class T, class Cut, class Restore>
  void mix_into(Batch<T>& mean, const DrawGroup& group, Cut cut, const RunOptions& options, std::size_t calls,
                const Restore& restore) const {
    const std::size_t count = mean.shape(0), width = mean.shape(2), channels = mean.shape(3);
    const Shape largest = fitted({rows_[0].length, columns_[0].length, channels});
    check_network_input(info_, largest);
    const std::size_t batch = std::max<std::size_t>(1, info_.batch_pixels / (largest[0] * largest[1]));
    const std::size_t draws = group.streams.size();
    Run run(options, count, draws * count * tiles() * calls);
    for (std::size_t first = 0; first < count; first += batch) {
      TileRow<T> row(std::min(batch, count - first), draws, {rows_[0].length, width, channels}, options.threads);
      for (const Stretch& rows : rows_) {
        for (const Stretch& columns : columns_) {
          const Piece piece{first, std::min(batch, count - first), rows, columns};
          const Shape shape{rows.length, columns.length, channels};
          run.placement = {first, rows.start, columns.start, info_.size ? 0 : width};
          run.streams = group.streams;
          row.add(piece, reshaped(restore(reshaped(cut(piece), fitted(shape)), run), shape));
        }
        row.move_into(mean, first, rows, group.earlier_draws);
      }
    }
  }

 private:
  template <class T>
  static Batch<T> reshaped(Batch<T> batch, const Shape& shape) {
    if (const Size size{shape[0], shape[1]}; image_size(batch) != size) batch = resize_batch(batch, size);
    return with_channels(std::move(batch), shape[2]);
  }

  NetworkInfo info_;
  std::vector<Stretch> rows_, columns_;
};

}  // namespace iwmf::detail
