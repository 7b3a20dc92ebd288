#pragma once
// Activations, and how an operation reads them.

#include <array>
#include <cmath>
#include <iwmf/core/context.hpp>
#include <iwmf/core/image.hpp>
#include <iwmf/core/team.hpp>
#include <iwmf/networks/cpu/kernels.hpp>
#include <iwmf/networks/unet_operations.hpp>
#include <vector>

namespace iwmf::detail::cpu {

/// Channels-last activations in scratch memory. Each pixel is padded with zeros to whole vectors.
struct Tensor {
  std::size_t count = 0, height = 0, width = 0, channels = 0;
  std::size_t pixel_stride = 0;
  std::shared_ptr<float> values;
  /// For each image, every channel's sum and then every channel's sum of squares. Convolutions leave them for the
  /// next normalisation, which then needs no pass of its own. Other operations leave it empty.
  std::vector<double> moments;

  [[nodiscard]] std::size_t pixels() const { return height * width; }
  [[nodiscard]] float* image(std::size_t index) const { return values.get() + index * pixels() * pixel_stride; }

  /// One channel's sum, and its sum of squares.
  [[nodiscard]] std::array<double, 2> moments_of(std::size_t index, std::size_t channel) const {
    const std::size_t at = 2 * index * pixel_stride + channel;
    if (!moments.empty()) return {moments[at], moments[at + pixel_stride]};
    std::array<double, 2> totals{};
    for (std::size_t pixel = 0; pixel < pixels(); ++pixel) {
      const double value = image(index)[pixel * pixel_stride + channel];
      totals[0] += value;
      totals[1] += value * value;
    }
    return totals;
  }
};

/// What the operations of one network call work with.
struct Workspace {
  const Kernels& kernels;
  Scratch& scratch;
  Team team;

  [[nodiscard]] Tensor tensor(std::size_t count, const Shape& shape) const {
    const auto [height, width, channels] = shape;
    const std::size_t stride = round_up(channels, kernels.lanes);
    return {count, height, width, channels, stride, scratch.borrow(count * height * width * stride), {}};
  }

  /// One of at least this size for each member, valid until this is called again. A member gets the same memory each
  /// time: what another core wrote last would first have to be fetched from that core's cache.
  [[nodiscard]] const std::vector<Floats>& own_buffers(std::size_t size) const {
    std::vector<Floats>& own = scratch.own_;
    own.resize(std::max(own.size(), team.size()));
    for (std::size_t member = 0; member < team.size(); ++member) {
      if (own[member].size() < size) own[member] = Floats(size);
    }
    return own;
  }
};

using In = Input<Tensor, NormSpec>;

struct Rectangle {
  std::size_t top, left, rows, columns;
};

/// An operation's input, concatenated, normalised, activated and upsampled only as patches of it are read.
class InputView {
 public:
  const std::size_t count, height, width;
  const std::size_t pixel_stride;  ///< The skip's channels start after the first tensor's padding.

  InputView(const Kernels& kernels, const In& input)
      : count(input.tensor->count),
        height(input.tensor->height * (input.upsample ? 2 : 1)),
        width(input.tensor->width * (input.upsample ? 2 : 1)),
        pixel_stride(input.tensor->pixel_stride + (input.skip != nullptr ? input.skip->pixel_stride : 0)),
        kernels_(kernels),
        input_(input),
        scales_(count * pixel_stride, 1),
        shifts_(count * pixel_stride, 0) {
    for (std::size_t image = 0; input.norm != nullptr && image < count; ++image) fold_normalisation(image);
  }

  [[nodiscard]] std::size_t channels() const {
    return input_.tensor->channels + (input_.skip != nullptr ? input_.skip->channels : 0);
  }

  /// Where a channel of the concatenation lies in a patch's pixel.
  [[nodiscard]] std::size_t place(std::size_t channel) const {
    const Tensor& first = *input_.tensor;
    return channel < first.channels ? channel : channel - first.channels + first.pixel_stride;
  }

  /// Of a patch's channels, fills those from `first` up to `end`, which are whole vectors.
  void read(std::size_t image, const Rectangle& area, float* patch, std::size_t row_stride, std::size_t first,
            std::size_t end) const {
    std::size_t offset = 0;
    for (const Tensor* source : {input_.tensor, input_.skip}) {
      if (source == nullptr) break;
      const std::size_t from = std::max(first, offset);
      if (const std::size_t to = std::min(end, offset + source->pixel_stride); from < to) {
        const std::size_t at = image * pixel_stride + from;
        kernels_.gather({source->image(image) + (from - offset), to - from, source->pixel_stride, height, width,
                         input_.upsample, &scales_[at], &shifts_[at], input_.activate, area.top, area.left, area.rows,
                         area.columns, patch + from, pixel_stride, row_stride});
      }
      offset += source->pixel_stride;
    }
  }

 private:
  /// Group normalisation and modulation come down to a scale and a shift for each channel.
  void fold_normalisation(std::size_t image) {
    const NormSpec& norm = *input_.norm;
    const std::size_t group_width = channels() / norm.groups;
    const auto values = static_cast<double>(group_width * input_.tensor->pixels());
    for (std::size_t first = 0; first < channels(); first += group_width) {
      double sum = 0;
      double square = 0;
      for (std::size_t c = first; c < first + group_width; ++c) {
        const bool in_skip = c >= input_.tensor->channels;
        const Tensor& source = in_skip ? *input_.skip : *input_.tensor;
        const auto moments = source.moments_of(image, in_skip ? c - input_.tensor->channels : c);
        sum += moments[0];
        square += moments[1];
      }
      const double mean = sum / values;
      const double precision = 1 / std::sqrt(std::max(square / values - mean * mean, 0.0) + norm.epsilon);
      for (std::size_t c = first; c < first + group_width; ++c) {
        double scale = precision * double{norm.weight[c]};
        double shift = double{norm.bias[c]} - mean * scale;
        if (input_.modulation != nullptr) {
          const float* modulation = input_.modulation->image(0);
          scale *= 1 + double{modulation[c]};
          shift = shift * (1 + double{modulation[c]}) + double{modulation[channels() + c]};
        }
        scales_[image * pixel_stride + place(c)] = static_cast<float>(scale);
        shifts_[image * pixel_stride + place(c)] = static_cast<float>(shift);
      }
    }
  }

  const Kernels& kernels_;
  In input_;
  std::vector<float> scales_, shifts_;
};

}  // namespace iwmf::detail::cpu
