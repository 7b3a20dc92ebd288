#pragma once
// Any score network, run by ONNX Runtime. iwmf/io/onnx.hpp opens one from a file.

#include <iwmf/diffusion/score_network.hpp>
#include <iwmf/networks/onnx/session.hpp>

namespace iwmf {

enum class OnnxLayout { channels_first, channels_last };

/// What the model itself does not say.
struct OnnxSettings {
  Schedule schedule{};
  PredictionType prediction = PredictionType::noise;
  Variance variance = Variance::fixed_small;  ///< DDPM's default, unless the model has channels for a learned one.
  bool clip = false;
  std::optional<Size> size{};          ///< Fixes the size of a model that takes any.
  std::optional<OnnxLayout> layout{};  ///< Needed only if the input's shape could be either.
  std::size_t batch_pixels = NetworkInfo{}.batch_pixels;
};

/// The model takes a batch of images and a timestep, in either order. Its first output is the prediction.
class OnnxNetwork {
 public:
  using Scalar = float;

  /// Runs the model once, on a blank image, so that a wrong one fails here.
  explicit OnnxNetwork(Ort::Session session, OnnxSettings settings = {})
      : session_(std::move(session)), settings_(std::move(settings)) {
    find_inputs();
    read_image_shape();
    const std::size_t returned = try_out().shape(3);
    info_.variance = returned == info_.channels ? settings_.variance : Variance::learned_range;
    if (returned == info_.channels && info_.variance == Variance::learned_range) {
      detail::fail(ErrorKind::bad_model, "the variance is to be learned, but the model has no output channels for it");
    }
    info_.clip = settings_.clip;
    info_.batch_pixels = settings_.batch_pixels;
    if (info_.size) info_.batch_pixels = std::max(info_.batch_pixels, batch_ * info_.size->height * info_.size->width);
  }

  [[nodiscard]] const Schedule& schedule() const { return settings_.schedule; }
  [[nodiscard]] const NetworkInfo& info() const { return info_; }

  /// The threads are the session's, not the context's.
  void predict(const Batch<float>& x, int timestep, Prediction<float>& out, Context& context) const {
    detail::check_network_input(info_, detail::image_shape(x));
    schedule().check_timestep(timestep);
    detail::split_prediction(forward(x, timestep, context), info_.channels, out);
    detail::convert_to_noise(settings_.prediction, schedule(), timestep, x, out.noise);
  }

 private:
  using Port = detail::onnx::Port;
  static constexpr std::size_t largest_multiple = 128;

  [[nodiscard]] const Port& image() const { return session_.inputs()[image_first_ ? 0 : 1]; }
  [[nodiscard]] const Port& time() const { return session_.inputs()[image_first_ ? 1 : 0]; }

  void find_inputs() {
    const std::vector<Port>& inputs = session_.inputs();
    const auto holds_times = [](const Port& port) {
      return port.shape.size() < 2 || (port.shape.size() == 2 && port.shape[1] == 1);
    };
    image_first_ = !inputs.empty() && inputs[0].shape.size() == 4;
    if (inputs.size() != 2 || image().shape.size() != 4 || !image().is_floating() || !holds_times(time())) {
      detail::fail(ErrorKind::bad_model,
                   "a score network takes a batch of floating-point images and a timestep, but this model takes ",
                   detail::onnx::describe(inputs));
    }
  }

  void read_image_shape() {
    const detail::onnx::Extents& shape = image().shape;
    const auto few = [](std::int64_t extent) { return extent >= 1 && extent <= 4; };
    if (!settings_.layout && few(shape[1]) == few(shape[3])) {
      detail::fail(ErrorKind::bad_model, "cannot tell which axis of ", detail::onnx::describe({image()}),
                   " is the channels; export it with a fixed number of them, or give the option layout");
    }
    channels_first_ = settings_.layout ? settings_.layout == OnnxLayout::channels_first : few(shape[1]);
    const auto fixed = [&](std::size_t axis) {
      return static_cast<std::size_t>(std::max<std::int64_t>(shape[axis], 0));
    };
    const Size size{fixed(channels_first_ ? 2 : 1), fixed(channels_first_ ? 3 : 2)};
    batch_ = fixed(0);
    info_.channels = fixed(channels_first_ ? 1 : 3);
    if (info_.channels == 0 || (size.height == 0) != (size.width == 0)) {
      detail::fail(ErrorKind::bad_model, detail::onnx::describe({image()}),
                   " must have fixed channels, and both sides fixed or neither");
    }
    if (size.height != 0 && settings_.size.value_or(size) != size) {
      detail::fail(ErrorKind::bad_model, "the model was exported for ", size.height, " x ", size.width,
                   ", and runs at no other size");
    }
    info_.size = size.height != 0 ? size : settings_.size;
  }

  /// A graph does not say which sizes it takes, but a U-Net fails on a side that its stride does not divide.
  Batch<float> try_out() {
    for (;; info_.size_multiple *= 2) {
      const Size size = info_.size.value_or(Size{3 * info_.size_multiple, 3 * info_.size_multiple});
      auto blank = detail::empty_batch<float>(1, {size.height, size.width, info_.channels});
      blank.fill(0);
      try {
        return forward(blank, 0, Context());
      } catch (const Error&) {
        if (info_.size || info_.size_multiple == largest_multiple) throw;
      }
    }
  }

  /// A model of fixed batch gets the images in parts, the last one padded.
  [[nodiscard]] Batch<float> forward(const Batch<float>& x, int timestep, const Context& context) const {
    const std::size_t count = x.shape(0);
    context.check_stop();
    if (batch_ == 0 || batch_ == count) return run(x, timestep);
    Batch<float> result;
    auto part = detail::empty_batch<float>(batch_, detail::image_shape(x));
    part.fill(0);
    for (std::size_t first = 0; first < count; first += batch_) {
      const std::size_t used = std::min(batch_, count - first);
      std::copy_n(detail::image_values(x, first).data(), used * x.size() / count, part.data());
      const Batch<float> output = forward(part, timestep, context);
      if (first == 0) result = detail::empty_batch<float>(count, detail::image_shape(output));
      std::copy_n(output.data(), used * output.size() / batch_, detail::image_values(result, first).data());
    }
    return result;
  }

  [[nodiscard]] Batch<float> run(const Batch<float>& x, int timestep) const {
    detail::onnx::Extents shape = time().shape;
    if (!shape.empty() && shape[0] < 0) shape[0] = static_cast<std::int64_t>(x.shape(0));
    std::vector<detail::onnx::Array> arrays;
    arrays.push_back(detail::onnx::to_array(x, channels_first_));
    arrays.push_back(
        {shape, std::vector(shape.empty() ? 1 : static_cast<std::size_t>(shape[0]), static_cast<float>(timestep))});
    if (!image_first_) std::swap(arrays[0], arrays[1]);
    Batch<float> output = detail::onnx::to_images(session_.run(arrays)[0], channels_first_);
    if (output.shape(0) != x.shape(0) || detail::image_size(output) != detail::image_size(x) ||
        (output.shape(3) != x.shape(3) && output.shape(3) != 2 * x.shape(3))) {
      detail::fail(ErrorKind::bad_model, "the model returned ", detail::shape_text(output.shape()), " for images of ",
                   detail::shape_text(x.shape()), ", so it is no score network");
    }
    return output;
  }

  detail::onnx::Session session_;
  OnnxSettings settings_;
  NetworkInfo info_;
  std::size_t batch_ = 0;  ///< 0 for any.
  bool image_first_ = true, channels_first_ = true;
};

}  // namespace iwmf
