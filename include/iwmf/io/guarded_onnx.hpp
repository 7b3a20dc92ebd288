#pragma once
// A matcher or a classifier in ONNX, for a Guard. Adds ONNX Runtime to what the library needs.

#include <atomic>
#include <iwmf/guard/model.hpp>
#include <iwmf/io/onnx/session.hpp>
#include <optional>

namespace iwmf {

/// The model gets (pixel * scale - mean) / std, with pixels in [0, 1]. Both are in RGB order.
struct OnnxModelOptions {
  std::array<float, 3> mean{0, 0, 0};
  std::array<float, 3> std{1, 1, 1};
  bool bgr = false;              ///< The model takes blue first.
  OnnxRuntimeOptions runtime{};  ///< Its provider and number of threads.
  float scale = 1;               ///< 255 for a model whose mean and std are in 8-bit units.
};

/// Its one input is N x 3 x H x W or N x H x W x 3, of floats or bytes. Copies share the session.
class OnnxModel {
 public:
  explicit OnnxModel(const std::filesystem::path& file, const OnnxModelOptions& options = {})
      : file_(file), options_(options), session_(open_onnx_session(file, options.runtime)) {
    check_normalisation();
    const auto& inputs = session_.inputs();
    const auto fixed = [&](std::size_t axis) {
      return static_cast<std::size_t>(std::max<std::int64_t>(inputs[0].shape[axis], 0));
    };
    const bool is_batch = inputs.size() == 1 && inputs[0].shape.size() == 4;
    const bool takes_bytes = is_batch && inputs[0].type == ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8;
    channels_first_ = is_batch && (fixed(1) == 3 || fixed(3) != 3);
    if (!is_batch || !(takes_bytes || inputs[0].is_floating()) || (channels_first_ && fixed(1) != 3 && fixed(1) != 0)) {
      detail::fail(ErrorKind::bad_model, io::path_text(file),
                   ": the model must take one batch of colour images, as floats or bytes, but takes ",
                   detail::onnx::describe(inputs));
    }
    // Bytes are the pixels as they are. The half makes the cast round.
    if (takes_bytes) options_ = {.mean = {-0.5F, -0.5F, -0.5F}, .bgr = options.bgr, .scale = 255};
    *batch_ = fixed(0);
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
      if (const std::size_t batch = *batch_; batch != 0 || images.shape(0) <= 1)
        return run(images, std::max<std::size_t>(batch, 1));
      try {
        return run(images, images.shape(0));
      } catch (const Error& error) {  // a graph may declare any batch, and yet have a 1 in a reshape
        if (error.kind() != ErrorKind::bad_model) throw;
        ModelOutputs outputs = run(images, 1);
        *batch_ = 1;
        return outputs;
      }
    });
  }

 private:
  void check_normalisation() const {
    detail::check_range("scale", options_.scale, 1e-6, 1e6);
    for (std::size_t c = 0; c < 3; ++c) {
      detail::check_range("mean", options_.mean[c], -1e6, 1e6);
      detail::check_range("std", options_.std[c], 1e-6, 1e6);
      if (std::abs(options_.mean[c]) > 2 * options_.scale || options_.std[c] > 4 * options_.scale) {
        detail::fail(ErrorKind::bad_setting, "white is ", options_.scale, ", so a mean of ", options_.mean[c],
                     " with a std of ", options_.std[c],
                     " leaves every image nearly blank: for a model that takes "
                     "8-bit units, set scale to 255");
      }
    }
  }

  [[nodiscard]] ModelOutputs run(const Batch<float>& images, std::size_t batch) const {
    std::vector<float> values;
    std::size_t width = 0;
    for (std::size_t first = 0; first < images.shape(0); first += batch) {
      const detail::onnx::Array output = std::move(session_.run({normalised(images, first, batch)})[0]);
      const bool has_rows =
          batch == 1 || (!output.shape.empty() && output.shape[0] == static_cast<std::int64_t>(batch));
      if (!has_rows || (first != 0 && output.values.size() != batch * width)) {
        detail::fail(ErrorKind::bad_model, "the model returned ", detail::shape_text(output.shape), " for ", batch,
                     " images");
      }
      width = output.values.size() / batch;
      values.insert(values.end(), output.values.begin(), output.values.end());
    }
    auto outputs = ModelOutputs::from_shape({images.shape(0), width});
    std::copy_n(values.data(), outputs.size(), outputs.data());
    return outputs;
  }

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
          to[p * pixel_step] = (from[3 * p] * options_.scale - options_.mean[c]) / options_.std[c];
      }
    }
    return array;
  }

  std::filesystem::path file_;
  OnnxModelOptions options_;
  detail::onnx::Session session_;
  std::shared_ptr<std::atomic<std::size_t>> batch_ = std::make_shared<std::atomic<std::size_t>>();  ///< 0 for any.
  bool channels_first_ = true;
  std::optional<Size> size_;
};

}  // namespace iwmf
