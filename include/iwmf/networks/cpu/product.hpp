#pragma once
// How a convolution is cut into groups of tiles that fit the cache, and how each is multiplied by the weights.

#include <iwmf/networks/cpu/packed_conv.hpp>
#include <iwmf/networks/cpu/tensor.hpp>
#include <utility>

namespace iwmf::detail::cpu {

/// A rectangle of tiles in one image. A direct convolution's tiles are single pixels.
struct Block {
  std::size_t image;
  Rectangle pixels;
  std::size_t tile_rows, tile_columns;
};

/// A block's shape decides the order of the moments' sums, so it depends on the layer and the image's size alone.
/// A group is a run of blocks that shares each read of the weights, and changes no bit.
struct Blocking {
  static constexpr std::size_t most_group_tiles = 192;

  std::size_t tile;
  Size output;
  std::size_t tile_rows = 0, tile_columns = 0;  ///< Of a whole block.
  std::size_t blocks_across = 0, image_blocks = 0, blocks = 0, group_blocks = 0;

  Blocking(const PackedConv& conv, std::size_t images, Size size, std::size_t threads) : tile(conv.tile), output(size) {
    const std::size_t down = ceil_div(output.height, tile);
    const std::size_t across = ceil_div(output.width, tile);
    // Multiples of six suit the multiplication.
    const std::size_t tiles = tile == 1 ? 96 : tile == 6 ? 12 : 24;
    const std::size_t columns = tile == 1 ? 24 : 6;
    tile_columns = across <= columns * 4 / 3 ? across : columns;
    blocks_across = ceil_div(across, tile_columns);
    std::size_t bands = ceil_div(down, ceil_div(tiles, tile_columns));
    // An even count lets two threads each keep half of a small image in their own cache.
    if (bands * blocks_across % 2 != 0 && down * across >= 16) bands = std::min(bands + 1, down);
    tile_rows = ceil_div(down, bands);
    image_blocks = ceil_div(down, tile_rows) * blocks_across;
    blocks = images * image_blocks;

    // Weights that do not stay in the cache must serve more tiles each time they are read.
    std::size_t wanted = tile == 1 || conv.stays_in_cache() ? tiles : tile == 6 ? 24 : 32;
    if (conv.storage == Storage::taps) wanted = 72;
    group_blocks =
        std::clamp<std::size_t>((wanted + block_tiles() / 2) / block_tiles(), 1, most_group_tiles / block_tiles());
    // A few weights cost less to read again than the other threads' share of the input.
    const std::size_t count = conv.stays_in_cache() ? std::max(groups(), std::min(threads, blocks)) : groups();
    group_blocks = ceil_div(blocks, count);  // evens them out
  }

  [[nodiscard]] std::size_t block_tiles() const { return tile_rows * tile_columns; }
  [[nodiscard]] std::size_t groups() const { return ceil_div(blocks, group_blocks); }
  [[nodiscard]] std::size_t group_begin(std::size_t group) const { return group * group_blocks; }
  [[nodiscard]] std::size_t group_end(std::size_t group) const { return std::min(blocks, (group + 1) * group_blocks); }

  [[nodiscard]] Block block(std::size_t index) const {
    const std::size_t top = index % image_blocks / blocks_across * tile_rows * tile;
    const std::size_t left = index % blocks_across * tile_columns * tile;
    const std::size_t rows = std::min(tile_rows * tile, output.height - top);
    const std::size_t columns = std::min(tile_columns * tile, output.width - left);
    return {index / image_blocks, {top, left, rows, columns}, ceil_div(rows, tile), ceil_div(columns, tile)};
  }
};

/// An odd number of cache lines between buffers keeps them out of each other's cache sets.
inline std::size_t spaced(std::size_t size) { return round_up(size, 32) + 16; }

/// A group of tiles times a run of a convolution's panels, in whichever way its weights are stored.
struct Product {
  const Kernels& kernels;
  const PackedConv& conv;
  const float* const* rows;  ///< One for each tile, at the first position.
  std::size_t row_count;
  std::size_t across, down;  ///< From one position of the operand to the next. Only a direct convolution has `down`.
  std::size_t first, width;  ///< Of the output channels: one panel, if the weights are taps.
  float* out;                ///< position x row x width. The taps of a direct convolution add up in one position.
  std::size_t position_stride;
  float* spare;
  std::size_t zero_line;  ///< The row and column of the transformed tiles that hold only zeros, if any.

  /// The floats that `spare` needs.
  static std::size_t spare_size(const Kernels& kernels, const PackedConv& conv, std::size_t rows) {
    if (conv.storage == Storage::taps) return conv.positions * spaced(piece_depth(kernels, rows) * kernels.panel_width);
    return conv.storage == Storage::int16 ? rows * round_up(conv.panel_rows, 16) : 0;
  }

  void run() const { conv.storage == Storage::taps ? by_piece() : by_position(); }

 private:
  /// Of the filters that are transformed at a time. With few rows to use them, they must not leave the second-level
  /// cache. The sums go on from piece to piece, so this changes no bit.
  static std::size_t piece_depth(const Kernels& kernels, std::size_t rows) {
    return std::max<std::size_t>((rows < 32 ? 1024 : 4096) / kernels.panel_width, 32);
  }

  [[nodiscard]] std::size_t width_at(std::size_t c) const { return std::min(kernels.panel_width, width - c); }

  [[nodiscard]] bool is_zero(std::size_t position) const {
    const auto p = static_cast<unsigned>(position), span = static_cast<unsigned>(conv.tile + 2);
    return zero_line != 0 && (p / span == zero_line || p % span == zero_line);
  }

  void clear(std::size_t position) const { std::fill_n(out + position * position_stride, row_count * width, 0.0F); }

  /// One position's rows stay in the cache while all the panels pass.
  void by_position() const {
    const bool direct = conv.tile == 1;
    const std::size_t piece = 4096 / kernels.panel_width;
    std::array<const float*, Blocking::most_group_tiles> pairs;
    const std::size_t pairs_stride = round_up(conv.panel_rows, 16);
    for (std::size_t r = 0; conv.storage == Storage::int16 && r < row_count; ++r) pairs[r] = spare + r * pairs_stride;

    for (std::size_t p = 0; p < conv.positions; ++p) {
      if (is_zero(p)) {
        clear(p);
        continue;
      }
      const std::size_t offset = direct ? p / conv.kernel * down + p % conv.kernel * across : p * across;
      std::size_t next = p + 1;
      while (is_zero(next)) ++next;
      if (next >= conv.positions) next = 0;
      MultiplyJob job{rows, row_count, offset, conv.depth, nullptr, 0, nullptr, width, direct && p > 0};
      if (conv.storage == Storage::int16) {
        kernels.int16.quantise_rows({rows, row_count, offset, conv.depth, spare, pairs_stride});
        job.rows = pairs.data();
        job.offset = 0;
        job.depth = conv.panel_rows - 1;
      }
      for (std::size_t c = 0; c < width; c += job.width) {
        job.width = width_at(c);
        job.panel = conv.panel(p, first + c);
        job.next_panel = c + job.width < width ? conv.panel(p, first + c + job.width) : conv.panel(next, first);
        job.out = out + (direct ? 0 : p * position_stride) + c;
        if (conv.storage == Storage::int16) {
          kernels.int16.multiply(job);
        } else if (row_count > 6 && job.depth > piece * 3 / 2) {
          multiply_in_pieces(job, piece);
        } else {
          kernels.multiply(job);
        }
      }
    }
  }

  /// Each piece of the panel stays in the first-level cache while all the rows pass. This changes no bit.
  void multiply_in_pieces(MultiplyJob job, std::size_t piece) const {
    const float* const next_panel = std::exchange(job.next_panel, nullptr);
    std::size_t left = job.depth;
    for (job.depth = piece; left > piece * 3 / 2; left -= piece) {
      kernels.multiply(job);
      job.offset += piece;
      job.panel += piece * job.width;
      job.accumulate = true;
    }
    job.depth = left;
    job.next_panel = next_panel;
    kernels.multiply(job);
  }

  /// Transforms a piece of one panel, and multiplies by it while the next piece's taps are fetched.
  void by_piece() const {
    const std::size_t piece = piece_depth(kernels, row_count);
    const std::size_t stride = spaced(piece * width);
    const float* const end = conv.weights.data() + conv.weights.size();
    for (std::size_t k = 0; k < conv.depth; k += piece) {
      const std::size_t depth = std::min(piece, conv.depth - k);
      const float* taps = conv.panel_of_taps(first) + 9 * k * width;
      kernels.for_tile(conv.tile).transform_filters({taps, depth, width, spare, stride});
      const float* next = taps + 9 * depth * width;
      const std::size_t share = std::min(9 * depth * width, static_cast<std::size_t>(end - next)) / conv.positions;
      for (std::size_t p = 0; p < conv.positions; ++p) {
        if (is_zero(p)) {
          if (k == 0) clear(p);
          continue;
        }
        kernels.multiply({rows, row_count, p * across + k, depth, spare + p * stride, width, out + p * position_stride,
                          width, k > 0, nullptr, next + p * share, share});
      }
    }
  }
};

}  // namespace iwmf::detail::cpu
