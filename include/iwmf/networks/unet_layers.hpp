#pragma once
// The U-Net's layers, and how each reads its weights.

#include <cmath>
#include <iwmf/networks/unet_config.hpp>
#include <iwmf/networks/unet_operations.hpp>

namespace iwmf::detail {

enum class Resampling { none, down, up };

/// Sines and cosines of the timestep, as diffusers' get_timestep_embedding gives them.
inline std::vector<float> timestep_features(const UnetConfig& config, int timestep) {
  std::vector<float> features(count_time_features(config));
  const std::size_t half = features.size() / 2;
  const double time = config.score_sde ? 999.0 * (timestep + 1) / config.schedule.size() : timestep;
  for (std::size_t i = 0; i < half; ++i) {
    const double exponent = static_cast<double>(i) / (static_cast<double>(half) - config.frequency_shift);
    const double angle = time * std::pow(10000.0, -exponent);
    features[config.cosines_first ? half + i : i] = static_cast<float>(std::sin(angle));
    features[config.cosines_first ? i : half + i] = static_cast<float>(std::cos(angle));
  }
  return features;
}

/// Reads named weights and hands them to the backend.
template <class Backend>
struct LayerFactory {
  const UnetConfig& config;
  const WeightReader& reader;
  const Backend& backend;
  std::size_t side;  ///< Of the level being built, at a typical input.

  [[nodiscard]] std::size_t embedding_width() const {
    return config.embedding_width != 0 ? config.embedding_width : 4 * config.widths[0];
  }

  /// Of a block's sum with its input.
  [[nodiscard]] float output_scale(const std::string& name) const {
    if (config.score_sde) return std::numbers::sqrt2_v<float> / 2;
    return name.starts_with("mid_block") ? static_cast<float>(1 / config.mid_scale) : 1;
  }

  [[nodiscard]] auto norm(const std::string& name, std::size_t channels, std::size_t groups) const {
    if (config.score_sde) groups = std::clamp<std::size_t>(channels / 4, 1, groups);
    if (channels % groups != 0) fail(name, ": ", groups, " groups do not divide ", channels, " channels");
    return backend.make_norm(
        {groups, config.norm_epsilon, reader(name + ".weight", {channels}), reader(name + ".bias", {channels})});
  }

  [[nodiscard]] auto conv(const std::string& name, ConvSpec spec) const {
    spec.typical_side = side;
    spec.weight = reader(name + ".weight", {spec.out, spec.in, spec.kernel, spec.kernel});
    spec.bias = reader(name + ".bias", {spec.out});
    return backend.make_conv(spec);
  }

  /// Several dense layers of one input run as one, with their outputs side by side.
  [[nodiscard]] ConvSpec read_dense(const std::vector<std::string>& names, std::size_t in, std::size_t out) const {
    ConvSpec spec{.in = in, .out = out * names.size(), .kernel = 1, .padding = 0};
    for (const std::string& name : names) {
      const std::vector<float> weight = reader(name + ".weight", {out, in});
      const std::vector<float> bias = reader(name + ".bias", {out});
      spec.weight.insert(spec.weight.end(), weight.begin(), weight.end());
      spec.bias.insert(spec.bias.end(), bias.begin(), bias.end());
    }
    return spec;
  }

  /// For the timestep, which is one pixel.
  [[nodiscard]] auto dense(const std::string& name, std::size_t in, std::size_t out) const {
    return backend.make_conv(read_dense({name}, in, out));
  }

  [[nodiscard]] auto for_each_pixel(ConvSpec spec) const {
    spec.typical_side = side;
    return backend.make_conv(spec);
  }
};

struct ResnetShape {
  std::size_t in = 0;  ///< Without the skip connection's channels.
  std::size_t out = 0;
  std::size_t skip = 0;
  Resampling resampling = Resampling::none;
};

/// diffusers' ResnetBlock2D.
template <class Backend>
class Resnet {
  using Tensor = typename Backend::Tensor;

 public:
  [[gnu::cold]] Resnet(const LayerFactory<Backend>& make, const std::string& name, const ResnetShape& shape)
      : shape_(shape),
        scale_(make.output_scale(name)),
        scale_shift_(make.config.scale_shift),
        norm1_(make.norm(name + ".norm1", shape.in + shape.skip, make.config.groups)),
        norm2_(make.norm(name + ".norm2", shape.out, make.config.groups)),
        conv1_(
            make.conv(name + ".conv1", {.in = shape.in + shape.skip, .out = shape.out, .skip_channels = shape.skip})),
        conv2_(make.conv(name + ".conv2", {.in = shape.out, .out = shape.out})),
        time_(make.dense(name + ".time_emb_proj", make.embedding_width(), shape.out * (scale_shift_ ? 2 : 1))) {
    const std::size_t in = shape.in + shape.skip;
    if (in != shape.out || (make.config.score_sde && shape.resampling != Resampling::none)) {
      shortcut_ = make.conv(name + ".conv_shortcut",
                            {.in = in, .out = shape.out, .kernel = 1, .padding = 0, .skip_channels = shape.skip});
    }
  }

  Tensor operator()(typename Backend::Pass& pass, Tensor x, const Tensor* skip, const Tensor& embedding) const {
    const Tensor time = pass.convolve(time_, {.tensor = &embedding, .activate = true}, {});
    const bool up = shape_.resampling == Resampling::up;
    const bool down = shape_.resampling == Resampling::down;

    Tensor hidden;
    typename Backend::In input{.tensor = &x, .skip = skip, .norm = &norm1_, .activate = true, .upsample = up};
    if (down) {
      hidden = pass.halve(input);
      input = {.tensor = &hidden};
    }
    hidden = pass.convolve(conv1_, input, {.channel_bias = scale_shift_ ? nullptr : &time});

    input = {.tensor = &x, .skip = skip, .upsample = up};
    if (down) x = pass.halve(input);
    if (shortcut_) {
      x = pass.convolve(*shortcut_, input, {.spent = &x});
    } else if (up || skip != nullptr) {
      x = pass.materialise(input);
    }
    input = {.tensor = &hidden, .norm = &norm2_, .modulation = scale_shift_ ? &time : nullptr, .activate = true};
    return pass.convolve(conv2_, input, {.residual = &x, .scale = scale_, .spent = &x});
  }

 private:
  ResnetShape shape_;
  float scale_;
  bool scale_shift_;
  typename Backend::Norm norm1_, norm2_;
  typename Backend::Conv conv1_, conv2_, time_;
  std::optional<typename Backend::Conv> shortcut_;
};

/// Self-attention between all the pixels of an image.
template <class Backend>
class Attention {
  using Tensor = typename Backend::Tensor;

 public:
  [[gnu::cold]] Attention(const LayerFactory<Backend>& make, const std::string& name, std::size_t width,
                          std::size_t groups)
      : heads_(count_heads(make.config, name, width)), scale_(make.output_scale(name)) {
    const auto read = [&](const auto&... parts) { return make.read_dense({(name + parts)...}, width, width); };
    // One head needs half the layers: q . K x is K'q . x, and V commutes with a weighted mean of the pixels.
    const bool one = heads_ == 1;
    before_ =
        make.for_each_pixel(one ? composed(transposed(read(".to_k")), read(".to_q")) : read(".to_q", ".to_k", ".to_v"));
    after_ = make.for_each_pixel(one ? composed(read(".to_out.0"), read(".to_v")) : read(".to_out.0"));
    if (groups != 0) norm_ = make.norm(name + ".group_norm", width, groups);
  }

  Tensor operator()(typename Backend::Pass& pass, Tensor x) const {
    typename Backend::In input{.tensor = &x, .norm = norm_ ? &*norm_ : nullptr};
    const Tensor plain = heads_ == 1 ? pass.materialise(input) : Tensor();
    if (heads_ == 1) input = {.tensor = &plain};
    const Tensor attended = pass.attend(pass.convolve(before_, input, {}), heads_, heads_ == 1 ? &plain : nullptr);
    return pass.convolve(after_, {.tensor = &attended}, {.residual = &x, .scale = scale_, .spent = &x});
  }

 private:
  std::size_t heads_;
  float scale_;
  typename Backend::Conv before_, after_;
  std::optional<typename Backend::Norm> norm_;
};

}  // namespace iwmf::detail
