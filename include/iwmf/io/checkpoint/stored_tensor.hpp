#pragma once
// A tensor that is still in its file, whatever the file's format.

#include <iwmf/core/float16.hpp>
#include <iwmf/io/checkpoint/source.hpp>
#include <iwmf/io/files/names.hpp>
#include <map>

namespace iwmf::detail::checkpoint {

constexpr std::size_t max_tensors = 100'000;
constexpr std::size_t max_rank = 8;

using Extents = std::vector<std::uint64_t>;

/// Text from a file, made safe and short enough for a one-line message.
inline std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 120;
  return io::printable(text.substr(0, longest)) + (text.size() > longest ? "..." : "");
}

template <class Names>
std::string quoted_list(const Names& names) {
  constexpr std::size_t most = 6;
  std::string text;
  std::size_t count = 0;
  for (const auto& name : names) {
    if (++count > most) return text + ", ...";
    text += join(count == 1 ? "\"" : ", \"", excerpt(name), '"');
  }
  return text;
}

inline std::uint64_t checked_product(std::uint64_t a, std::uint64_t b) {
  if (b != 0 && a > (std::uint64_t{1} << 56U) / b) fail("the file is damaged: a tensor is impossibly large");
  return a * b;
}

inline std::uint64_t count_elements(const Extents& shape) {
  if (shape.size() > max_rank) fail("a tensor has ", shape.size(), " axes, over the limit of ", max_rank);
  std::uint64_t count = 1;
  for (const std::uint64_t extent : shape) count = checked_product(count, extent);
  return count;
}

inline Extents row_major_strides(const Extents& shape) {
  Extents strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis > 1; --axis) {
    strides[axis - 2] = checked_product(strides[axis - 1], shape[axis - 1]);
  }
  return strides;
}

/// The bytes of one number of a type that can be read, by its safetensors name; 0 for any other type.
inline std::size_t float_width(std::string_view type) {
  if (type == "F16" || type == "BF16") return 2;
  return type == "F32" ? 4 : type == "F64" ? 8 : 0;
}

struct StoredTensor {
  SharedSource source;
  std::uint64_t offset = 0;  ///< Of its first element, in bytes.
  std::string type;
  Extents shape;
  Extents strides;  ///< In elements.

  /// The elements from its first to its last, with any gaps between them.
  [[nodiscard]] std::uint64_t span() const {
    if (count_elements(shape) == 0) return 0;
    std::uint64_t last = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) last += checked_product(shape[axis] - 1, strides[axis]);
    return last + 1;
  }
};

using TensorIndex = std::map<std::string, StoredTensor, std::less<>>;

inline void add_tensor(TensorIndex& index, std::string name, StoredTensor tensor) {
  if (index.size() == max_tensors) fail("there are more tensors than the limit of ", max_tensors);
  index.insert_or_assign(std::move(name), std::move(tensor));
}

template <class Stored, class Convert>
std::vector<float> read_span(const StoredTensor& tensor, const Convert& convert) {
  const std::uint64_t bytes = tensor.span() * sizeof(Stored);
  tensor.source->check_holds(tensor.offset, bytes);
  std::vector<Stored> stored(static_cast<std::size_t>(tensor.span()));
  tensor.source->read_into(stored.data(), tensor.offset, bytes);
  if constexpr (std::is_same_v<Stored, float>) {
    return stored;
  } else {
    std::vector<float> values(stored.size());
    std::transform(stored.begin(), stored.end(), values.begin(), convert);
    return values;
  }
}

inline std::vector<float> read_span(const StoredTensor& tensor) {
  if (tensor.type == "F32") return read_span<float>(tensor, nullptr);
  if (tensor.type == "F16") return read_span<std::uint16_t>(tensor, [](auto bits) { return from_float16(bits); });
  if (tensor.type == "BF16") return read_span<std::uint16_t>(tensor, [](auto bits) { return from_bfloat16(bits); });
  if (tensor.type == "F64") return read_span<double>(tensor, [](double value) { return static_cast<float>(value); });
  fail("its type is ", excerpt(tensor.type), ", but only float32, float16, bfloat16 and float64 can be read");
}

/// The values in row-major order.
inline std::vector<float> read_values(const StoredTensor& tensor) {
  std::vector<float> span = read_span(tensor);
  if (tensor.strides == row_major_strides(tensor.shape)) return span;

  // Otherwise a small file could ask for any amount of memory. A trained weight never repeats itself.
  if (count_elements(tensor.shape) > span.size()) fail("it is an expanded view, which repeats its elements");
  std::vector<float> values(static_cast<std::size_t>(count_elements(tensor.shape)));
  Extents position(tensor.shape.size());
  std::uint64_t at = 0;
  for (float& value : values) {
    value = span[static_cast<std::size_t>(at)];
    for (std::size_t axis = position.size(); axis-- > 0;) {
      at += tensor.strides[axis];
      if (++position[axis] < tensor.shape[axis]) break;
      at -= position[axis] * tensor.strides[axis];
      position[axis] = 0;
    }
  }
  return values;
}

}  // namespace iwmf::detail::checkpoint
