#pragma once
// diffusers' UNet2DModel, over any backend.

#include <iwmf/networks/unet_layers.hpp>

namespace iwmf::detail {

template <class Backend>
class UnetModel {
  using Tensor = typename Backend::Tensor;
  using Conv = typename Backend::Conv;
  using Pass = typename Backend::Pass;
  using Factory = LayerFactory<Backend>;

 public:
  [[gnu::cold]] UnetModel(const UnetConfig& config, const WeightReader& reader, const Backend& backend) {
    constexpr std::size_t side_of_any_size = 128;
    const Size size = config.sample_size.value_or(Size{side_of_any_size, side_of_any_size});
    Factory make{config, reader, backend, std::min(size.height, size.width) / config.patch};
    const std::size_t first = config.widths[0];
    time1_ = make.dense("time_embedding.linear_1", count_time_features(config), make.embedding_width());
    time2_ = make.dense("time_embedding.linear_2", make.embedding_width(), make.embedding_width());
    const std::size_t area = config.patch * config.patch;
    conv_in_ = make.conv("conv_in", {.in = area * config.in_channels, .out = first});
    norm_out_ = make.norm("conv_norm_out", first, config.groups);
    conv_out_ = make.conv("conv_out", {.in = first, .out = area * config.out_channels});
    if (area > 1)
      conv_skip_ = make.conv("conv_skip", {.in = area * config.in_channels, .out = area * config.out_channels});

    std::vector<std::size_t> skip_widths{first};
    for (std::size_t level = 0; level < config.widths.size(); ++level) add_down_block(make, level, skip_widths);
    if (config.mid_block) add_mid_block(make);
    for (std::size_t index = 0; index < config.widths.size(); ++index) add_up_block(make, index, skip_widths);
  }

  /// `time` holds timestep_features(), as a 1 x 1 image.
  Tensor operator()(Pass& pass, Tensor x, Tensor time) const {
    time = pass.convolve(time1_, {.tensor = &time}, {});
    time = pass.convolve(time2_, {.tensor = &time, .activate = true}, {});

    const auto direct = conv_skip_ ? std::optional(pass.convolve(*conv_skip_, {.tensor = &x}, {})) : std::nullopt;
    x = pass.convolve(conv_in_, {.tensor = &x}, {});
    std::vector<Tensor> skips{x};
    for (const Layer& layer : down_) skips.push_back(x = layer(pass, std::move(x), nullptr, time));
    for (const Layer& layer : middle_) x = layer(pass, std::move(x), nullptr, time);
    for (const Layer& layer : up_) {
      x = layer(pass, std::move(x), layer.takes_skip ? &skips.back() : nullptr, time);
      if (layer.takes_skip) skips.pop_back();
    }
    return pass.convolve(conv_out_, {.tensor = &x, .norm = &norm_out_, .activate = true},
                         {.residual = direct ? &*direct : nullptr});
  }

 private:
  /// A residual block with or without attention after it, or a convolution that changes the size.
  struct Layer {
    std::optional<Resnet<Backend>> resnet{};
    std::optional<Attention<Backend>> attention{};
    std::optional<Conv> conv{};
    bool upsample = false;
    bool takes_skip = false;

    Tensor operator()(Pass& pass, Tensor x, const Tensor* skip, const Tensor& time) const {
      if (conv) return pass.convolve(*conv, {.tensor = &x, .upsample = upsample}, {});
      x = (*resnet)(pass, std::move(x), skip, time);
      return attention ? (*attention)(pass, std::move(x)) : x;
    }
  };

  [[gnu::cold]] static Layer residual_layer(const Factory& make, const std::string& block, std::size_t index,
                                            ResnetShape shape, bool attention) {
    Layer layer{.resnet = Resnet(make, join(block, ".resnets.", index), shape), .takes_skip = shape.skip != 0};
    if (attention) layer.attention.emplace(make, join(block, ".attentions.", index), shape.out, make.config.groups);
    return layer;
  }

  [[gnu::cold]] void add_down_block(Factory& make, std::size_t level, std::vector<std::size_t>& skip_widths) {
    const UnetConfig& config = make.config;
    const std::string block = join("down_blocks.", level);
    const std::size_t width = config.widths[level];
    for (std::size_t i = 0; i < config.layers_per_block; ++i) {
      down_.push_back(residual_layer(make, block, i, {skip_widths.back(), width}, config.down_blocks[level].attention));
      skip_widths.push_back(width);
    }
    if (level + 1 == config.widths.size()) return;
    make.side /= 2;
    const std::string name = block + ".downsamplers.0";
    if (config.down_blocks[level].resnet_resampling) {
      down_.push_back({.resnet = Resnet(make, name, {.in = width, .out = width, .resampling = Resampling::down})});
    } else {
      const ConvSpec spec{.in = width, .out = width, .stride = 2, .padding = config.downsample_padding};
      down_.push_back({.conv = make.conv(name + ".conv", spec)});
    }
    skip_widths.push_back(width);
  }

  [[gnu::cold]] void add_mid_block(const Factory& make) {
    const UnetConfig& config = make.config;
    const ResnetShape shape{.in = config.widths.back(), .out = config.widths.back()};
    middle_.push_back(residual_layer(make, "mid_block", 0, shape, false));
    if (config.mid_attention) {
      middle_[0].attention.emplace(make, "mid_block.attentions.0", shape.out, config.mid_attention_groups);
    }
    middle_.push_back(residual_layer(make, "mid_block", 1, shape, false));
  }

  [[gnu::cold]] void add_up_block(Factory& make, std::size_t index, std::vector<std::size_t>& skip_widths) {
    const UnetConfig& config = make.config;
    const std::string block = join("up_blocks.", index);
    const std::size_t level = config.widths.size() - 1 - index;
    const std::size_t width = config.widths[level];
    for (std::size_t i = 0; i <= config.layers_per_block; ++i) {
      const std::size_t in = i == 0 && index > 0 ? config.widths[level + 1] : width;
      const bool attention = config.up_blocks[index].attention && (!config.score_sde || i == config.layers_per_block);
      up_.push_back(residual_layer(make, block, i, {in, width, skip_widths.back()}, attention));
      skip_widths.pop_back();
    }
    if (level == 0) return;
    make.side *= 2;
    const std::string name = block + ".upsamplers.0";
    if (config.up_blocks[index].resnet_resampling) {
      up_.push_back({.resnet = Resnet(make, name, {.in = width, .out = width, .resampling = Resampling::up})});
    } else {
      up_.push_back({.conv = make.conv(name + ".conv", {.in = width, .out = width}), .upsample = true});
    }
  }

  Conv time1_, time2_, conv_in_, conv_out_;
  std::optional<Conv> conv_skip_;
  typename Backend::Norm norm_out_;
  std::vector<Layer> down_, middle_, up_;
};

}  // namespace iwmf::detail
