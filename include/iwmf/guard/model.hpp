#pragma once
// The user's model, and the checks that its outputs pass.

#include <functional>
#include <iwmf/core/image.hpp>
#include <optional>
#include <string_view>
#include <vector>

namespace iwmf {

/// A row for each image: its embedding, or its class scores.
using ModelOutputs = xt::xtensor<float, 2>;

enum class OutputKind { embeddings, logits, probabilities };

constexpr std::array<std::string_view, 3> choice_names(OutputKind /*unused*/) {
  return {"embeddings", "logits", "probabilities"};
}

namespace detail::guard {

using Row = std::span<const float>;

inline Row row_of(const ModelOutputs& outputs, std::size_t index) {
  return {outputs.data() + index * outputs.shape(1), outputs.shape(1)};
}

/// What keeps a row from being compared with another, or null.
inline const char* fault_of(Row row) {
  constexpr float largest = std::numeric_limits<float>::max();
  constexpr float smallest = std::numeric_limits<float>::min();  // under -ffast-math, anything less counts as zero
  if (first_outside(row, -largest, largest) != row.size()) return "a NaN or an infinity";
  return first_outside(row, -smallest, smallest) == row.size() ? "only zeros" : nullptr;
}

}  // namespace detail::guard

/// Any function from a Batch<float> of N x H x W x 3, RGB in [0, 1], to an xtensor array of N x D.
/// It runs on the thread that called the guard, so on many at once if the guard is shared.
class GuardedModel {
 public:
  /// `size` is what it takes, if that is fixed. By default it is the function's own size(), as an OnnxModel has.
  template <std::invocable<const Batch<float>&> Function>
  requires(!std::same_as<Function, GuardedModel>) GuardedModel(Function function, std::optional<Size> size = {})
      : size_(size ? size : own_size(function)),
        run_([function = std::move(function)](const Batch<float>& images) mutable {
          const auto& returned = function(images);
          const auto& shape = returned.shape();
          if (shape.size() != 2 || shape[0] != images.shape(0) || shape[1] < 2) {
            detail::fail(ErrorKind::bad_model, "the model must return a row of two or more values for each image, ",
                         "but returned ", detail::shape_text(shape), " for ", detail::shape_text(images.shape()),
                         shape.size() == 2 && shape[1] == 1 ? ": for one logit z, return 0 and z" : "");
          }
          auto outputs = ModelOutputs::from_shape({shape[0], shape[1]});
          constexpr auto order = xt::layout_type::row_major;
          std::transform(returned.template cbegin<order>(), returned.template cend<order>(), outputs.data(),
                         [](auto value) { return static_cast<float>(value); });
          return outputs;
        }) {}

  /// Throws unless each row has `width` values, if that is not 0.
  [[nodiscard]] ModelOutputs unchecked(const Batch<float>& images, std::size_t width) const {
    ModelOutputs outputs = run_(images);
    if (width != 0 && outputs.shape(1) != width) {
      detail::fail(ErrorKind::bad_model, "the model returned ", outputs.shape(1), " values for an image, but ", width,
                   " before: if it is another model, calibrate again");
    }
    return outputs;
  }

  /// Also throws unless every row is finite and not all zeros.
  ModelOutputs operator()(const Batch<float>& images, std::size_t width = 0) const {
    ModelOutputs outputs = unchecked(images, width);
    for (std::size_t i = 0; i < outputs.shape(0); ++i) {
      if (const char* fault = detail::guard::fault_of(detail::guard::row_of(outputs, i))) {
        detail::fail(ErrorKind::bad_model, "the model returned ", fault, " for an image");
      }
    }
    return outputs;
  }

  [[nodiscard]] std::optional<Size> size() const { return size_; }

 private:
  template <class Function>
  static std::optional<Size> own_size(const Function& function) {
    if constexpr (requires { std::optional<Size>(function.size()); }) {
      return function.size();
    } else {
      return std::nullopt;
    }
  }

  std::optional<Size> size_;
  std::function<ModelOutputs(const Batch<float>&)> run_;
};

/// One enrolled embedding, or rows of them. Like a span, it does not own them.
class Templates {
 public:
  Templates(const float* values, std::size_t count, std::size_t width)
      : values_(values), count_(count), width_(width) {}
  Templates(const std::vector<float>& one) : Templates(one.data(), 1, one.size()) {}
  Templates(const ModelOutputs& rows) : Templates(rows.data(), rows.shape(0), rows.shape(1)) {}

  [[nodiscard]] std::size_t size() const { return count_; }
  [[nodiscard]] std::size_t width() const { return width_; }
  std::span<const float> operator[](std::size_t index) const { return {values_ + index * width_, width_}; }

 private:
  const float* values_;
  std::size_t count_, width_;
};

namespace detail::guard {

inline void check_width(const Templates& templates, std::size_t width) {
  if (templates.size() == 0 || templates.width() == width) return;
  fail("a template has ", templates.width(), " values, but the model's embeddings have ", width);
}

inline void check_template(const Templates& templates, std::size_t row) {
  if (const char* fault = fault_of(templates[row])) fail("template ", row, " holds ", fault, ": enrol again");
}

}  // namespace detail::guard

}  // namespace iwmf
