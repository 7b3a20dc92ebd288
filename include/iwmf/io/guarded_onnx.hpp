#pragma once
// A matcher or a classifier in ONNX, for a Guard. Adds ONNX Runtime to what the library needs.

#include <iwmf/guard/model.hpp>
#include <iwmf/io/onnx/session.hpp>
#include <optional>

namespace iwmf {

/// The model gets (pixel - mean) / std, with pixels in [0, 1]. Both are in RGB order.
struct OnnxModelOptions {
  std::array<float, 3> mean{0, 0, 0};
  std::array<float, 3> std{1, 1, 1};
  bool bgr = false;  ///< The model takes blue first.
  OnnxRuntimeOptions runtime{};
};

/// Its one input is N x 3 x H x W or N x H x W x 3. Copies share the session.
class OnnxModel {
 public:
  explicit OnnxModel(const std::filesystem::path& file, const OnnxModelOptions& options = {})
      : file_(file), options_(options), session_(open_onnx_session(file, options.runtime)) {
    for (const float mean : options.mean) detail::check_range("mean", mean, -1e6, 1e6);
    for (const float deviation : options.std) detail::check_range("std", deviation, 1e-6, 1e6);
    const auto& inputs = session_.inputs();
    if (inputs.size() != 1 || inputs[0].shape.size() != 4 || !inputs[0].is_floating() ||
        (inputs[0].shape[1] != 3 && inputs[0].shape[3] != 3)) {
      detail::fail(ErrorKind::bad_model, io::path_text(file),
                   ": the model must take one batch of colour images, as floats, but takes ",
                   detail::onnx::describe(inputs));
    }
    const auto fixed = [&](std::size_t axis) {
      return static_cast<std::size_t>(std::max<std::int64_t>(inputs[0].shape[axis], 0));
    };
    batch_ = fixed(0);
    channels_first_ = fixed(1) == 3;
    const Size sides = channels_first_ ? Size{fixed(2), fixed(3)} : Size{fixed(1), fixed(2)};
    if (sides.height != 0 && sides.width != 0) size_ = sides;
  }

  /// Unless it takes any.
  [[nodiscard]] std::optional<Size> size() const { return size_; }

  /// The first output, flattened for each image. A model of fixed batch gets parts, the last one padded.
  ModelOutputs operator()(const Batch<float>& images) const {
    return io::naming(file_, [&] {
      const Shape shape = detail::image_shape(images);
      const Size size = size_.value_or(detail::image_size(images));
      if (shape != Shape{size.height, size.width, 3}) {
        detail::fail(ErrorKind::bad_model, "the model takes images of ", size.height, " x ", size.width,
                     " x 3, but got ", detail::shape_text(shape), ": calibrate with that size");
      }
      const std::size_t count = images.shape(0), batch = batch_ != 0 ? batch_ : count;
      std::vector<float> values;
      std::size_t width = 0;
      for (std::size_t first = 0; first < count; first += batch) {
        const detail::onnx::Array output = std::move(session_.run({normalised(images, first, batch)})[0]);
        if (output.shape.empty() || output.shape[0] != static_cast<std::int64_t>(batch) ||
            (first != 0 && output.values.size() != batch * width)) {
          detail::fail(ErrorKind::bad_model, "the model returned ", detail::shape_text(output.shape), " for ", batch,
                       " images");
        }
        width = output.values.size() / batch;
        values.insert(values.end(), output.values.begin(), output.values.end());
      }
      auto outputs = ModelOutputs::from_shape({count, width});
      std::copy_n(values.data(), outputs.size(), outputs.data());
      return outputs;
    });
  }

 private:
  [[nodiscard]] detail::onnx::Array normalised(const Batch<float>& images, std::size_t first, std::size_t count) const {
    const std::size_t pixels = images.shape(1) * images.shape(2);
    const auto extent = [](std::size_t length) { return static_cast<std::int64_t>(length); };
    detail::onnx::Array array{{extent(count), extent(images.shape(1)), extent(images.shape(2))},
                              std::vector<float>(count * pixels * 3)};
    array.shape.insert(array.shape.begin() + (channels_first_ ? 1 : 3), 3);
    const std::size_t pixel_step = channels_first_ ? 1 : 3, channel_step = channels_first_ ? pixels : 1;
    for (std::size_t i = 0; i < std::min(count, images.shape(0) - first); ++i) {
      for (std::size_t c = 0; c < 3; ++c) {
        const float* from = detail::image_values(images, first + i).data() + c;
        float* to = array.values.data() + i * pixels * 3 + (options_.bgr ? 2 - c : c) * channel_step;
        for (std::size_t p = 0; p < pixels; ++p)
          to[p * pixel_step] = (from[3 * p] - options_.mean[c]) / options_.std[c];
      }
    }
    return array;
  }

  std::filesystem::path file_;
  OnnxModelOptions options_;
  detail::onnx::Session session_;
  std::size_t batch_ = 0;  ///< 0 for any.
  bool channels_first_ = true;
  std::optional<Size> size_;
};

}  // namespace iwmf
