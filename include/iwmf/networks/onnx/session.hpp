#pragma once
// An ONNX Runtime session, seen as a function from arrays of floats to arrays of floats.

#include <onnxruntime_cxx_api.h>

#include <iwmf/core/image.hpp>
#include <memory>
#include <vector>

namespace iwmf::detail::onnx {

using Extents = std::vector<std::int64_t>;

/// An input or an output. An axis of any length is negative.
struct Port {
  std::string name;
  ONNXTensorElementDataType type;
  Extents shape;

  [[nodiscard]] bool is_floating() const {
    return type == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT || type == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16 ||
           type == ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE;
  }
};

/// "x (any x 3 x 32 x 32), t (a scalar)"
inline std::string describe(const std::vector<Port>& ports) {
  std::string text;
  for (const Port& port : ports) {
    std::string shape;
    for (const std::int64_t extent : port.shape) {
      shape += join(shape.empty() ? "" : " x ", extent < 0 ? "any" : std::to_string(extent));
    }
    text += join(text.empty() ? "" : ", ", port.name, " (", shape.empty() ? "a scalar" : shape, ")");
  }
  return text.empty() ? "none" : text;
}

/// Runs `work`, and turns the runtime's exceptions into one-line Errors.
template <class Work>
auto guarded(const Work& work) {
  try {
    return work();
  } catch (const Ort::Exception& error) {
    std::string message = error.what();
    std::replace(message.begin(), message.end(), '\n', ' ');
    if (message.find("Failed to allocate memory") != std::string::npos ||
        message.find("out of memory") != std::string::npos) {
      fail(ErrorKind::out_of_memory, "ONNX Runtime ran out of memory; use a smaller batch, or smaller images");
    }
    fail(ErrorKind::bad_model, "ONNX Runtime: ", message);
  }
}

/// Returns `visit(zero)`, with a zero of the C++ type of a port's elements.
template <class Visit>
auto with_element_type(const Port& port, const Visit& visit) {
  if (port.type == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT) return visit(float{});
  if (port.type == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16) return visit(Ort::Float16_t{});
  if (port.type == ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE) return visit(double{});
  if (port.type == ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8) return visit(std::uint8_t{});
  if (port.type == ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32) return visit(std::int32_t{});
  if (port.type == ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64) return visit(std::int64_t{});
  fail(ErrorKind::bad_model, port.name, " must be a tensor of float16, float32, float64, uint8, int32 or int64");
}

/// Row-major.
struct Array {
  Extents shape;
  std::vector<float> values;
};

/// Swaps the last two axes of `count` x `rows` x `columns` values: between channels last and channels first.
inline void transpose(const float* from, float* to, std::size_t count, std::size_t rows, std::size_t columns) {
  for (std::size_t i = 0; i < count; ++i, from += rows * columns, to += rows * columns) {
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t column = 0; column < columns; ++column) to[column * rows + row] = from[row * columns + column];
    }
  }
}

inline Array to_array(const Batch<float>& batch, bool channels_first = true) {
  Array array{{batch.shape().begin(), batch.shape().end()}, {batch.data(), batch.data() + batch.size()}};
  if (!channels_first) return array;
  transpose(batch.data(), array.values.data(), batch.shape(0), batch.shape(1) * batch.shape(2), batch.shape(3));
  std::rotate(array.shape.begin() + 1, array.shape.begin() + 3, array.shape.end());
  return array;
}

inline Batch<float> to_images(const Array& array, bool channels_first = true) {
  if (array.shape.size() != 4)
    fail(ErrorKind::bad_model, "the model must return a batch of images, but returned ", shape_text(array.shape));
  std::vector<std::size_t> shape(array.shape.begin(), array.shape.end());
  if (channels_first) std::rotate(shape.begin() + 1, shape.begin() + 2, shape.end());
  auto batch = Batch<float>::from_shape(shape);
  transpose(array.values.data(), batch.data(), shape[0], channels_first ? shape[3] : 1,
            shape[1] * shape[2] * (channels_first ? 1 : shape[3]));
  return batch;
}

/// Copies share the session, and many threads may run it at once.
class Session {
 public:
  explicit Session(Ort::Session session) : session_(std::make_shared<Ort::Session>(std::move(session))) {
    guarded([&] {
      for (const std::string& name : session_->GetInputNames())
        inputs_.push_back(port(name, session_->GetInputTypeInfo(inputs_.size())));
      for (const std::string& name : session_->GetOutputNames())
        outputs_.push_back(port(name, session_->GetOutputTypeInfo(outputs_.size())));
    });
  }

  [[nodiscard]] const std::vector<Port>& inputs() const { return inputs_; }
  [[nodiscard]] const std::vector<Port>& outputs() const { return outputs_; }

  /// Takes an array for each input, in order, and returns the first `wanted` outputs.
  [[nodiscard]] std::vector<Array> run(const std::vector<Array>& arrays, std::size_t wanted = 1) const {
    return guarded([&] {
      std::vector<Ort::Value> given;
      for (std::size_t i = 0; i < inputs_.size(); ++i) given.push_back(to_value(inputs_[i], arrays.at(i)));
      const std::vector<Ort::Value> returned = session_->Run(Ort::RunOptions(), names(inputs_).data(), given.data(),
                                                             given.size(), names(outputs_).data(), wanted);
      std::vector<Array> results;
      for (std::size_t i = 0; i < wanted; ++i) results.push_back(from_value(outputs_[i], returned[i]));
      return results;
    });
  }

 private:
  static Port port(const std::string& name, const Ort::TypeInfo& info) {
    if (info.GetONNXType() != ONNX_TYPE_TENSOR) return {name, ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED, {}};
    const auto tensor = info.GetTensorTypeAndShapeInfo();
    return {name, tensor.GetElementType(), tensor.GetShape()};
  }

  static std::vector<const char*> names(const std::vector<Port>& ports) {
    std::vector<const char*> result(ports.size());
    std::transform(ports.begin(), ports.end(), result.begin(), [](const Port& each) { return each.name.c_str(); });
    return result;
  }

  static Ort::Value to_value(const Port& input, const Array& array) {
    return with_element_type(input, [&]<class T>(T /*zero*/) {
      auto value =
          Ort::Value::CreateTensor<T>(Ort::AllocatorWithDefaultOptions(), array.shape.data(), array.shape.size());
      std::transform(array.values.begin(), array.values.end(), value.template GetTensorMutableData<T>(),
                     [](float each) { return static_cast<T>(each); });
      return value;
    });
  }

  static Array from_value(const Port& output, const Ort::Value& value) {
    return with_element_type(output, [&]<class T>(T /*zero*/) {
      const auto info = value.GetTensorTypeAndShapeInfo();
      const T* first = value.GetTensorData<T>();
      return Array{info.GetShape(), std::vector<float>(first, first + info.GetElementCount())};
    });
  }

  std::shared_ptr<Ort::Session> session_;
  std::vector<Port> inputs_, outputs_;
};

}  // namespace iwmf::detail::onnx
