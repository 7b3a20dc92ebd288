#pragma once
// The tiles of filtered images. The filter runs on one band of rows at a time, so no second copy of a photo exists.

#include <iwmf/filter/iwmf.hpp>
#include <iwmf/purifiers/tiles.hpp>

namespace iwmf::detail {

template <class T>
class FilteredPieces {
 public:
  FilteredPieces(const Batch<T>& images, const IwmfSettings& settings, RunOptions options)
      : images_(images), settings_(settings), options_(std::move(options)) {}

  /// A row's pieces must come together, from the left.
  Batch<T> operator()(Piece piece) {
    const std::size_t height = images_.shape(1), width = images_.shape(2);
    if (piece.columns.start == 0) {
      const std::size_t margin = band_margin(settings_);
      top_ = piece.rows.start - std::min(piece.rows.start, margin);
      const std::size_t end = std::min(height, piece.rows.start + piece.rows.length + margin);
      band_ = {};
      band_ =
          Piece{piece.first_image, piece.images, {top_, end - top_}, {0, width}}.cut_from(images_, options_.threads);
      filter_band(settings_, band_, {height, top_, piece.first_image}, options_);
    }
    if (piece.rows.length == height && piece.columns.length == width) return std::move(band_);
    piece.first_image = 0;
    piece.rows.start -= top_;
    return piece.cut_from(band_, options_.threads);
  }

 private:
  const Batch<T>& images_;
  const IwmfSettings& settings_;
  RunOptions options_;
  Batch<T> band_;
  std::size_t top_ = 0;
};

/// The same piece of several draws, in one batch.
template <class T>
Batch<T> piece_of_each(std::vector<FilteredPieces<T>>& draws, const Piece& piece) {
  Batch<T> first = draws.front()(piece);
  if (draws.size() == 1) return first;
  auto all = empty_batch<T>(draws.size() * piece.images, image_shape(first));
  T* to = std::copy_n(first.data(), first.size(), all.data());
  for (FilteredPieces<T>& draw : std::span(draws).subspan(1)) to = std::copy_n(draw(piece).data(), first.size(), to);
  return all;
}

}  // namespace iwmf::detail
