#pragma once
// Fits images to a network and back: resized if its size is fixed and else tiled, grey as RGB, and in batches.

#include <iwmf/core/resize.hpp>
#include <iwmf/diffusion/run.hpp>
#include <iwmf/filter/bands.hpp>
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

/// The independent samples whose mean is the result.
template <class T>
struct Sampling {
  std::size_t count = 1;
  /// Changes a sample's rows before they are cut into tiles, and needs `margin` more above and below.
  std::function<void(Batch<T>&, const Band&)> filter{};
  std::size_t margin = 0;
};

/// Cuts the tiles of some images, once for each of a band's streams, after any filter.
template <class T>
class TileSource {
 public:
  TileSource(const Batch<T>& images, Band band, std::size_t count, const Sampling<T>& samples, std::size_t threads)
      : images_(images), band_(std::move(band)), count_(count), samples_(samples), threads_(threads) {}

  [[nodiscard]] const Band& band() const { return band_; }

  /// Comes before the tiles of these rows are cut.
  void filter(const Extent& rows) {
    if (!samples_.filter) return;
    band_.top = rows.start - std::min(rows.start, samples_.margin);
    const std::size_t end = std::min(band_.whole_height, rows.start + rows.length + samples_.margin);
    filtered_ = Batch<T>();  // not two bands at once
    filtered_ = unfiltered({band_.top, end - band_.top}, {0, images_.shape(2)});
    samples_.filter(filtered_, band_);
  }

  Batch<T> cut(const Extent& rows, const Extent& columns) {
    if (!samples_.filter) return unfiltered(rows, columns);
    if (Size{rows.length, columns.length} == image_size(images_)) return std::move(filtered_);
    return Tile{0, filtered_.shape(0), {rows.start - band_.top, rows.length}, columns}.cut_from(filtered_, threads_);
  }

 private:
  [[nodiscard]] Batch<T> unfiltered(const Extent& rows, const Extent& columns) const {
    return Tile{band_.first_image, count_, rows, columns, band_.streams.size()}.cut_from(images_, threads_);
  }

  const Batch<T>& images_;
  Band band_;
  std::size_t count_;
  const Sampling<T>& samples_;
  std::size_t threads_;
  Batch<T> filtered_;
};

class Tiling {
  template <class T>
  using Restore = std::type_identity_t<std::function<Batch<T>(Batch<T>, Run&)>>;

 public:
  Tiling(const NetworkInfo& info, Size size)
      : info_(info),
        rows_(info.size ? std::vector{Extent{0, size.height}} : cut_axis(size.height, info.size_multiple)),
        columns_(info.size ? std::vector{Extent{0, size.width}} : cut_axis(size.width, info.size_multiple)) {}

  /// For a model that takes a single image of this shape.
  static Tiling one_by_one(const Shape& shape, Size size) {
    return {{.size = Size{shape[0], shape[1]}, .channels = shape[2], .batch_pixels = 1}, size};
  }

  [[nodiscard]] std::size_t count() const { return rows_.size() * columns_.size(); }

  /// What an image, or a tile of this shape, becomes for the network.
  [[nodiscard]] Shape fitted(const Shape& shape) const {
    const Size size = info_.size.value_or(Size{shape[0], shape[1]});
    return {size.height, size.width, shape[2] == 1 && info_.channels == 3 ? 3 : shape[2]};
  }

  /// Runs `restore(tile, run)`, which makes `calls` network calls, on every tile. The result is clamped to [0, 1].
  /// Only one row of tiles is in memory besides the images, and the result takes their place where it can.
  template <class T>
  [[nodiscard]] Batch<T> apply(Batch<T> images, const RunOptions& options, std::size_t calls, const Restore<T>& restore,
                               const Sampling<T>& samples = {}) const {
    const std::size_t total = images.shape(0), height = images.shape(1), width = images.shape(2);
    const Shape largest = fitted({rows_[0].length, columns_[0].length, images.shape(3)});
    check_network_input(info_, largest);
    const std::size_t images_together = std::max<std::size_t>(1, info_.batch_pixels / (largest[0] * largest[1]));
    Run run(options, total, samples.count * total * count() * calls);
    if (count() == 1 && total <= images_together && samples.count == 1 && !samples.filter) {  // nothing to cut or blend
      restore_in_place(images, restore, run);
      change_each(images, [](T value) { return clamped_to_unit(value); });
      return images;
    }

    const std::size_t together = samples_together(images);
    // A row of tiles is filtered before the row above it is written back, so a margin may reach that far and no
    // further.
    const bool in_place = samples.count <= together && (rows_.size() < 3 || samples.margin <= rows_[1].start);
    auto other = in_place ? Batch<T>() : Batch<T>::from_shape(images.shape());
    Batch<T>& mean = in_place ? images : other;
    for (std::size_t done = 0; done < samples.count; done += together) {
      Band band{{}, height};
      for (std::size_t i = done; i < std::min(samples.count, done + together); ++i)
        band.streams.push_back(samples.count == 1 ? options.stream : substream(options.stream, Branch::draw, i));
      for (; band.first_image < total; band.first_image += images_together) {
        const std::size_t taken = std::min(images_together, total - band.first_image);
        TileSource<T> source(images, band, taken, samples, options.threads);
        TileRow<T> sums(taken, band.streams.size(), {rows_[0].length, width, images.shape(3)}, options.threads);
        source.filter(rows_[0]);
        for (std::size_t i = 0; i < rows_.size(); ++i) {
          restore_row(rows_[i], source, restore, run, sums);
          if (i + 1 < rows_.size()) source.filter(rows_[i + 1]);
          sums.move_into(mean, band.first_image, rows_[i], done);
        }
      }
    }
    return std::move(mean);
  }

 private:
  /// How many samples of these images fit one call. Only a network that asks for larger batches than usual gets
  /// several: any other may count on a call for each.
  template <class T>
  [[nodiscard]] std::size_t samples_together(const Batch<T>& images) const {
    if (info_.batch_pixels <= NetworkInfo{}.batch_pixels) return 1;
    const Shape given = image_shape(images), seen = fitted(given);
    const std::size_t pixels = images.shape(0) * std::max(given[0] * given[1], seen[0] * seen[1]);
    return std::max<std::size_t>(1, info_.batch_pixels / std::max<std::size_t>(1, pixels));
  }

  /// Adds up one row of tiles.
  template <class T>
  void restore_row(const Extent& rows, TileSource<T>& source, const Restore<T>& restore, Run& run,
                   TileRow<T>& sums) const {
    const std::size_t whole_width = info_.size ? 0 : columns_.back().start + columns_.back().length;
    for (const Extent& columns : columns_) {
      run.placement = {source.band().first_image, rows.start, columns.start, whole_width};
      run.streams = source.band().streams;  // which `restore` may change
      Batch<T> tile = source.cut(rows, columns);
      restore_in_place(tile, restore, run);
      sums.add(rows, columns, tile);
    }
  }

  template <class T>
  void restore_in_place(Batch<T>& tile, const Restore<T>& restore, Run& run) const {
    const Shape shape = image_shape(tile);
    reshape(tile, fitted(shape));
    tile = restore(std::move(tile), run);
    reshape(tile, shape);
  }

  template <class T>
  static void reshape(Batch<T>& batch, const Shape& shape) {
    if (const Size size{shape[0], shape[1]}; image_size(batch) != size) batch = resize_batch(batch, size);
    batch = with_channels(std::move(batch), shape[2]);
  }

  NetworkInfo info_;
  std::vector<Extent> rows_, columns_;
};

}  // namespace iwmf::detail
