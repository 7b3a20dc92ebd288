#pragma once
// The U-Net's operations on the CPU.

#include <iwmf/networks/cpu/attention.hpp>
#include <iwmf/networks/cpu/convolution.hpp>

namespace iwmf::detail::cpu {

/// One call of a network.
class Pass {
 public:
  Pass(const Kernels& kernels, Context& context)
      : context_(context), work_{kernels, context.scratch(), Team(context.threads())} {}

  Tensor from_values(const float* values, std::size_t count, const Shape& shape) {
    Tensor tensor = work_.tensor(count, shape);
    work_.team.for_each(count * tensor.height, [&](std::size_t row, std::size_t) {
      float* to = tensor.image(0) + row * tensor.width * tensor.pixel_stride;
      std::fill_n(to, tensor.width * tensor.pixel_stride, 0.0F);
      copy_pixels(values + row * tensor.width * tensor.channels, tensor.channels, to, tensor.pixel_stride, tensor);
    });
    return tensor;
  }

  Batch<float> to_batch(const Tensor& tensor) {
    auto batch = empty_batch<float>(tensor.count, {tensor.height, tensor.width, tensor.channels});
    work_.team.for_each(tensor.count * tensor.height, [&](std::size_t row, std::size_t) {
      copy_pixels(tensor.image(0) + row * tensor.width * tensor.pixel_stride, tensor.pixel_stride,
                  batch.data() + row * tensor.width * tensor.channels, tensor.channels, tensor);
    });
    return batch;
  }

  Tensor convolve(const PackedConv& conv, const In& input, const Output<Tensor>& output) {
    context_.check_stop();
    return Convolution(work_, conv, input, output).run();
  }

  Tensor attend(const Tensor& fused, std::size_t heads, const Tensor* plain = nullptr) {
    return BlockedAttention(work_, fused, plain, heads).run();
  }

  /// The mean of each 2 x 2 pixels.
  Tensor halve(const In& input) { return block_means(input, 2); }

  Tensor materialise(const In& input) {
    if (input.skip != nullptr) return block_means(input, 1);  // which closes the gap between the two
    const InputView view(work_.kernels, input);
    Tensor result = work_.tensor(view.count, {view.height, view.width, view.channels()});
    work_.team.for_each(view.count * view.height, [&](std::size_t row, std::size_t) {
      view.read(row / view.height, {row % view.height, 0, 1, view.width},
                result.image(0) + row * view.width * view.pixel_stride, 0, 0, view.pixel_stride);
    });
    return result;
  }

 private:
  static void copy_pixels(const float* from, std::size_t from_stride, float* to, std::size_t to_stride,
                          const Tensor& shape) {
    if (from_stride == to_stride) {
      std::copy_n(from, shape.width * from_stride, to);
      return;
    }
    for (std::size_t c = 0; c < shape.channels; ++c) {
      for (std::size_t x = 0; x < shape.width; ++x) to[x * to_stride + c] = from[x * from_stride + c];
    }
  }

  Tensor block_means(const In& input, std::size_t side) {
    const InputView view(work_.kernels, input);
    Tensor result = work_.tensor(view.count, {view.height / side, view.width / side, view.channels()});
    const std::size_t columns = result.width * side;
    const std::size_t row_stride = columns * view.pixel_stride;
    const auto& patches = work_.own_buffers(side * row_stride);
    const float share = 1 / static_cast<float>(side * side);
    work_.team.for_each(result.count * result.height, [&](std::size_t row, std::size_t member) {
      float* patch = patches[member].data();
      view.read(row / result.height, {row % result.height * side, 0, side, columns}, patch, row_stride, 0,
                view.pixel_stride);
      float* out = result.image(0) + row * result.width * result.pixel_stride;
      std::fill_n(out, result.width * result.pixel_stride, 0.0F);
      for (std::size_t pixel = 0; pixel < side * columns; ++pixel, patch += view.pixel_stride) {
        float* mean = out + pixel % columns / side * result.pixel_stride;
        for (std::size_t c = 0; c < result.channels; ++c) mean[c] += share * patch[view.place(c)];
      }
    });
    return result;
  }

  Context& context_;
  Workspace work_;
};

class Backend {
 public:
  using Tensor = cpu::Tensor;
  using Norm = NormSpec;
  using Conv = PackedConv;
  using In = cpu::In;
  using Pass = cpu::Pass;

  Backend(const Kernels& kernels, std::size_t threads) : kernels_(&kernels), threads_(threads) {}

  [[nodiscard]] const Kernels& kernels() const { return *kernels_; }
  [[nodiscard]] static Norm make_norm(NormSpec spec) { return spec; }

  [[nodiscard]] Conv make_conv(const ConvSpec& spec) const {
    Team team(spec.out > kernels_->panel_width ? threads_ : 1);
    return {*kernels_, team, spec, choose_method(spec, kernels_->int16.multiply != nullptr)};
  }

 private:
  const Kernels* kernels_;
  std::size_t threads_;
};

}  // namespace iwmf::detail::cpu
