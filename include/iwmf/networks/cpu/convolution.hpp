#pragma once
// One convolution, with everything before and after it fused in, a cache-sized block at a time.

#include <iwmf/networks/cpu/product.hpp>

namespace iwmf::detail::cpu {

class Convolution {
 public:
  Convolution(Workspace& work, const PackedConv& conv, const In& input, const Output<Tensor>& output)
      : work_(work),
        conv_(conv),
        input_(work.kernels, input),
        output_(output),
        cut_(conv, input_.count, {input_.height / conv.stride, input_.width / conv.stride}, work.team.size()),
        by_slab_(shares_slabs()),
        result_(make_result()),
        bias_(conv.bias),
        zero_line_(input.upsample ? place_of_minus_one(conv.tile) : 0) {
    for (std::size_t c = 0; output.channel_bias != nullptr && c < conv.out; ++c) {
      bias_[c] += output.channel_bias->image(0)[c];
    }
    size_buffers();
  }

  Tensor run() && {
    const auto partials = work_.scratch.borrow(cut_.blocks * 2 * result_.pixel_stride);
    partials_ = partials.get();
    // Two threads on one group each prepare it, which is quicker than fetching half from the other's cache.
    if (by_slab_ && (work_.team.size() > 2 * cut_.groups() || operand_size_ > 500'000)) {
      run_on_shared_operands();
    } else {
      run_on_own_operands();
    }
    add_up_moments();
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::size_t slab_count() const { return ceil_div(result_.pixel_stride, slab_width_); }
  [[nodiscard]] std::size_t member_size() const { return patch_size_ + spare_size_ + products_size_; }

  void run_on_own_operands() const {
    const std::size_t parts = by_slab_ ? slab_count() : 1, slabs_each = slab_count() / parts;
    const auto& own = work_.own_buffers(member_size() + operand_size_);
    std::vector<std::size_t> held(work_.team.size(), cut_.groups());  // the group in each member's operand
    work_.team.for_each(cut_.groups() * parts, [&](std::size_t task, std::size_t member) {
      const std::size_t group = task / parts, first = task % parts;
      float* const patch = own[member].data();
      float* const operand = patch + member_size() + lead_;
      if (!by_slab_ || std::exchange(held[member], group) != group) {
        for (std::size_t block = cut_.group_begin(group); block < cut_.group_end(group); ++block)
          prepare(block, patch, operand, 0, input_.pixel_stride);
      }
      complete(group, first, first + slabs_each, operand, patch + patch_size_);
    });
  }

  void run_on_shared_operands() const {
    const std::size_t groups = cut_.groups();
    const auto& own = work_.own_buffers(member_size());
    const auto operands = work_.scratch.borrow(groups * operand_size_);
    const auto operand = [&](std::size_t group) { return operands.get() + group * operand_size_ + lead_; };
    // A few blocks do not share out evenly, so each is cut into slices of whole cache lines of channels.
    const std::size_t channels = input_.pixel_stride, slice = round_up(ceil_div(channels, work_.team.size()), 16);
    work_.team.for_each(cut_.blocks * ceil_div(channels, slice), [&](std::size_t task, std::size_t member) {
      const std::size_t block = task % cut_.blocks, first = task / cut_.blocks * slice;
      prepare(block, own[member].data(), operand(block / cut_.group_blocks), first, std::min(first + slice, channels));
    });
    work_.team.for_each(groups * slab_count(), [&](std::size_t task, std::size_t member) {
      const std::size_t group = task / slab_count(), slab = task % slab_count();
      complete(group, slab, slab + 1, operand(group), own[member].data() + patch_size_);
    });
  }

  [[nodiscard]] Tensor make_result() const {
    const Shape shape{cut_.output.height, cut_.output.width, conv_.out};
    // Memory that has just been read is in the cache, and need not be fetched again to be written.
    const Tensor* spent = output_.spent;
    const bool still_read = by_slab_ && spent != output_.residual;  // by the other threads of a group
    const bool free = spent != nullptr && spent->values.use_count() == 1 && !still_read;
    if (free && Shape{spent->height, spent->width, spent->channels} == shape) return *spent;
    return work_.tensor(input_.count, shape);
  }

  [[nodiscard]] bool direct() const { return conv_.tile == 1; }
  [[nodiscard]] std::size_t input_span(std::size_t tiles) const {
    return (tiles * conv_.tile - 1) * conv_.stride + conv_.kernel;
  }

  /// A slab is the run of output channels that is finished at a time. Its width changes no bit.
  /// With too few groups to keep the threads busy, they share out the slabs of each.
  [[nodiscard]] bool shares_slabs() const {
    const std::size_t threads = work_.team.size(), groups = cut_.groups();
    const bool few_weights = conv_.weights.size() < 2'000'000 || conv_.storage == Storage::taps;
    const bool even = groups % threads == 0 && (few_weights || groups >= 2 * threads);
    const bool slight = conv_.out <= work_.kernels.panel_width || conv_.weights.size() * cut_.block_tiles() < 50'000;
    return threads > 1 && groups < 4 * threads && !even && !slight;
  }

  void size_buffers() {
    const std::size_t panel = work_.kernels.panel_width, widest = conv_.storage == Storage::taps ? panel : 128;
    const std::size_t slabs = round_up(ceil_div(result_.pixel_stride, widest), by_slab_ ? work_.team.size() : 1);
    slab_width_ = std::min(round_up(ceil_div(result_.pixel_stride, slabs), panel), result_.pixel_stride);

    const std::size_t group_tiles = cut_.group_blocks * cut_.block_tiles();
    patch_stride_ = input_span(cut_.tile_columns) * input_.pixel_stride;
    patch_size_ = spaced(input_span(cut_.tile_rows) * patch_stride_);
    operand_stride_ = spaced(group_tiles * input_.pixel_stride);
    operand_size_ = direct() ? cut_.group_blocks * patch_size_ : conv_.positions * operand_stride_;
    products_stride_ = spaced(group_tiles * slab_width_);
    // The output transform prefetches a run past the last tile.
    products_size_ = direct() ? products_stride_ : conv_.positions * products_stride_ + channel_run;
    spare_size_ = Product::spare_size(work_.kernels, conv_, group_tiles);

    // If the operand is read only once, each position's products can replace the position before, which is cached.
    const bool read_once = !direct() && conv_.storage != Storage::taps && slab_width_ == result_.pixel_stride;
    if (read_once && slab_width_ <= input_.pixel_stride) {
      lead_ = products_stride_ = operand_stride_;
      operand_size_ += lead_;
      products_size_ = 0;
    }
  }

  /// Where a block's part of its group's operand starts.
  [[nodiscard]] std::size_t operand_offset(std::size_t index) const {
    return index % cut_.group_blocks * (direct() ? patch_size_ : cut_.block_tiles() * input_.pixel_stride);
  }

  /// Puts some channels of a block's input into the left operand of the multiplication.
  void prepare(std::size_t index, float* patch, float* operand, std::size_t first, std::size_t end) const {
    const Block block = cut_.block(index);
    const Rectangle area{block.pixels.top * conv_.stride - conv_.padding,
                         block.pixels.left * conv_.stride - conv_.padding, input_span(block.tile_rows),
                         input_span(block.tile_columns)};
    operand += operand_offset(index);
    input_.read(block.image, area, direct() ? operand : patch, patch_stride_, first, end);
    if (direct()) return;
    work_.kernels.for_tile(conv_.tile)
        .transform_patch({patch + first, end - first, input_.pixel_stride, patch_stride_, block.tile_rows,
                          block.tile_columns, operand + first, operand_stride_});
  }

  /// Multiplies a group by some slabs of the weights, and writes those channels of the result.
  void complete(std::size_t group, std::size_t first_slab, std::size_t end_slab, float* operand, float* spare) const {
    float* const products = lead_ > 0 ? operand - lead_ : spare + spare_size_;
    std::array<const float*, Blocking::most_group_tiles> rows;
    std::size_t row_count = 0;
    for (std::size_t index = cut_.group_begin(group); index < cut_.group_end(group); ++index) {
      const Block block = cut_.block(index);
      const std::size_t row_step = direct() ? conv_.stride * patch_stride_ : block.tile_columns * input_.pixel_stride;
      for (std::size_t y = 0; y < block.tile_rows; ++y) {
        for (std::size_t x = 0; x < block.tile_columns; ++x) {
          rows[row_count++] = operand + operand_offset(index) + y * row_step + x * conv_.stride * input_.pixel_stride;
        }
      }
    }
    for (std::size_t slab = first_slab; slab < end_slab; ++slab) {
      const std::size_t channel = slab * slab_width_;
      const std::size_t width = std::min(slab_width_, result_.pixel_stride - channel);
      Product{work_.kernels, conv_,     rows.data(), row_count, direct() ? input_.pixel_stride : operand_stride_,
              patch_stride_, channel,   width,       products,  products_stride_,
              spare,         zero_line_}
          .run();
      finish(group, channel, width, products);
    }
  }

  void finish(std::size_t group, std::size_t channel, std::size_t width, const float* products) const {
    const std::size_t stride = result_.pixel_stride;
    for (std::size_t index = cut_.group_begin(group); index < cut_.group_end(group); ++index) {
      const Block block = cut_.block(index);
      const std::size_t at = (block.pixels.top * result_.width + block.pixels.left) * stride + channel;
      float* sums = partials_ + 2 * index * stride + channel;
      std::fill_n(sums, width, 0.0F);
      std::fill_n(sums + stride, width, 0.0F);
      const float* residual = output_.residual != nullptr ? output_.residual->image(block.image) + at : nullptr;
      work_.kernels.for_tile(conv_.tile)
          .finish({products, width, products_stride_, block.pixels.rows, block.pixels.columns, &bias_[channel],
                   residual, output_.scale, result_.image(block.image) + at, stride, result_.width * stride, sums,
                   sums + stride});
      products += block.tile_rows * block.tile_columns * width;
    }
  }

  void add_up_moments() {
    const std::size_t size = 2 * result_.pixel_stride;
    result_.moments.assign(result_.count * size, 0);
    for (std::size_t block = 0; block < cut_.blocks; ++block) {
      double* totals = &result_.moments[block / cut_.image_blocks * size];
      const float* partial = partials_ + block * size;
      for (std::size_t i = 0; i < size; i += 4) {
        for (std::size_t j = i; j < i + 4; ++j) totals[j] += double{partial[j]};
      }
    }
  }

  Workspace& work_;
  const PackedConv& conv_;
  InputView input_;
  Output<Tensor> output_;
  Blocking cut_;
  bool by_slab_;
  Tensor result_;
  std::vector<float> bias_;
  std::size_t zero_line_;
  float* partials_ = nullptr;  ///< Each block's moments.
  std::size_t patch_stride_ = 0, patch_size_ = 0, operand_stride_ = 0, operand_size_ = 0;
  std::size_t products_stride_ = 0, products_size_ = 0, spare_size_ = 0, slab_width_ = 0;
  std::size_t lead_ = 0;  ///< The room before an operand for the first position's products, if the rest replace it.
};

}  // namespace iwmf::detail::cpu
