#pragma once
// The networks of A-VAE and PIN, run by ONNX Runtime. Images are N x C x H x W, in [-1, 1].

#include <iwmf/core/context.hpp>
#include <iwmf/networks/onnx/session.hpp>

namespace iwmf {

/// The encoder returns a mean, a log-variance and any skipped features. The decoder takes codes, then those features.
class OnnxAutoencoder {
 public:
  using Scalar = float;

  struct Encoded {
    std::vector<float> mean, log_variance;
    std::vector<detail::onnx::Array> skipped;
  };

  OnnxAutoencoder(Ort::Session encoder, Ort::Session decoder)
      : encoder_(std::move(encoder)), decoder_(std::move(decoder)) {
    const auto& inputs = encoder_.inputs();
    const auto fixed = [](std::int64_t extent) { return extent > 0; };
    if (inputs.size() != 1 || inputs[0].shape.size() != 4 ||
        !std::all_of(inputs[0].shape.begin() + 1, inputs[0].shape.end(), fixed)) {
      detail::fail(ErrorKind::bad_model, "the encoder must take images of one size, but takes ",
                   detail::onnx::describe(inputs));
    }
    if (encoder_.outputs().size() < 2 || encoder_.outputs().size() != decoder_.inputs().size() + 1) {
      detail::fail(ErrorKind::bad_model, "the encoder's outputs, ", detail::onnx::describe(encoder_.outputs()),
                   ", do not fit a decoder of ", detail::onnx::describe(decoder_.inputs()));
    }
    const std::vector<std::size_t> small(inputs[0].shape.begin(), inputs[0].shape.end());
    auto blank = detail::empty_batch<float>(1, {small[2], small[3], small[1]});
    blank.fill(0);
    Context context;
    const Encoded encoded = encode(blank, context);
    auto codes = xt::xtensor<float, 2>::from_shape({2, encoded.mean.size()});
    codes.fill(0);
    shape_ = detail::image_shape(decode(codes, encoded, context));
    shrink_ = static_cast<int>(shape_[0] / small[2]);
  }

  [[nodiscard]] Shape shape() const { return shape_; }

  /// The AvaeSettings::shrink that it was made for.
  [[nodiscard]] int shrink() const { return shrink_; }

  [[nodiscard]] Encoded encode(const Batch<float>& small, Context& /*context*/) const {
    auto outputs = encoder_.run({detail::onnx::to_array(small)}, encoder_.outputs().size());
    return {std::move(outputs[0].values), std::move(outputs[1].values), {outputs.begin() + 2, outputs.end()}};
  }

  [[nodiscard]] Batch<float> decode(const xt::xtensor<float, 2>& codes, const Encoded& encoded,
                                    Context& /*context*/) const {
    std::vector<detail::onnx::Array> inputs{
        {{codes.shape().begin(), codes.shape().end()}, {codes.data(), codes.data() + codes.size()}}};
    inputs.insert(inputs.end(), encoded.skipped.begin(), encoded.skipped.end());
    return detail::onnx::to_images(decoder_.run(inputs)[0]);
  }

 private:
  detail::onnx::Session encoder_, decoder_;
  Shape shape_{};
  int shrink_ = 1;
};

/// A PinAgent. The model takes one face, and returns the probabilities.
class OnnxAgent {
 public:
  explicit OnnxAgent(Ort::Session session) : session_(std::move(session)) {
    if (session_.inputs().size() != 1 || session_.inputs()[0].shape.size() != 4) {
      detail::fail(ErrorKind::bad_model, "an agent takes one face, but this model takes ",
                   detail::onnx::describe(session_.inputs()));
    }
  }

  std::vector<float> operator()(const Image<float>& face, const std::vector<float>& /*coefficients*/,
                                Context& /*context*/) const {
    std::vector<float> chances = session_.run({detail::onnx::to_array(detail::to_batch<float, 3>(face))})[0].values;
    for (float& chance : chances) {
      if (std::abs(chance - 0.5F) < 0.5001F)
        chance = std::clamp(chance, 0.0F, 1.0F);  // the runtime's sigmoid overshoots
    }
    return chances;
  }

 private:
  detail::onnx::Session session_;
};

}  // namespace iwmf
