#pragma once
// How a convolution is cut into pieces that fit the cache.

#include <iwmf/networks/cpu/input_view.hpp>
#include <iwmf/networks/cpu/packed_conv.hpp>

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

  Blocking(const PackedConv& conv, const Tensor& result) : tile(conv.tile), output{result.height, result.width} {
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
    blocks = result.count * image_blocks;

    // Weights that do not stay in the cache must serve more tiles each time they are read.
    std::size_t wanted = tile == 1 || conv.stays_in_cache() ? tiles : tile == 6 ? 24 : 32;
    if (conv.storage == Storage::taps) wanted = 72;
    group_blocks =
        std::clamp<std::size_t>((wanted + block_tiles() / 2) / block_tiles(), 1, most_group_tiles / block_tiles());
    group_blocks = ceil_div(blocks, groups());  // evens them out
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

}  // namespace iwmf::detail::cpu
