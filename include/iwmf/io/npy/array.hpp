#pragma once
// A .npy file in memory, of any rank, type, byte order and axis order.

#include <bit>
#include <cmath>
#include <iwmf/core/float16.hpp>
#include <iwmf/io/files/whole_file.hpp>
#include <iwmf/io/npy/header.hpp>

namespace iwmf::io {

class NpyArray {
 public:
  explicit NpyArray(Bytes file) : header_(parse_npy_header(file)), file_(std::move(file)) {
    header_.check_length(file_.size());
  }

  /// An array of zeros.
  explicit NpyArray(NpyHeader header) : header_(std::move(header)), file_(encode_npy_header(header_)) {
    header_.data_offset = file_.size();
    file_.resize(header_.file_size());
  }

  [[nodiscard]] const NpyHeader& header() const { return header_; }
  [[nodiscard]] ByteView file() const { return file_; }

  /// `index` counts items in the order of the file.
  [[nodiscard]] double get(std::size_t index) const {
    const std::size_t size = header_.item_size;
    const std::uint8_t* item = file_.data() + header_.data_offset + index * size;
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < size; ++i) bits = bits << 8U | item[header_.big_endian ? i : size - 1 - i];
    if (header_.kind == 'f') {
      if (size == 2) return detail::from_float16(static_cast<std::uint16_t>(bits));
      return size == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
    }
    if (header_.kind != 'i') return static_cast<double>(bits);
    const std::uint64_t sign = std::uint64_t{0x80} << (8 * size - 8) % 64;
    return static_cast<double>(static_cast<std::int64_t>((bits ^ sign) - sign));
  }

  /// Stores the nearest value of the array's type. Threads may set different items at once.
  void set(std::size_t index, double value) {
    const std::size_t size = header_.item_size;
    std::uint64_t bits = 0;
    if (header_.kind != 'f') {
      bits = static_cast<std::uint64_t>(std::llround(value));
    } else if (size == 2) {
      bits = detail::to_float16(static_cast<float>(value));
    } else {
      bits = size == 4 ? std::bit_cast<std::uint32_t>(static_cast<float>(value)) : std::bit_cast<std::uint64_t>(value);
    }
    std::uint8_t* item = file_.data() + header_.data_offset + index * size;
    for (std::size_t i = 0; i < size; ++i, bits >>= 8U) {
      item[header_.big_endian ? size - 1 - i : i] = static_cast<std::uint8_t>(bits);
    }
  }

 private:
  NpyHeader header_;
  Bytes file_;
};

}  // namespace iwmf::io

namespace iwmf::detail::io {

template <class T>
struct NpyValues {
  std::vector<std::size_t> shape;
  std::vector<T> values;  ///< In row-major order.
};

/// Any array, converted to T, with no check of its range.
template <class T>
NpyValues<T> read_npy_values(const std::filesystem::path& path) {
  const NpyArray array = naming(path, [&] { return NpyArray(InputFile(path).take_all(SIZE_MAX)); });
  NpyValues<T> result{array.header().shape, std::vector<T>(array.header().count())};
  const std::vector<std::size_t> strides = array.header().strides();
  for (std::size_t i = 0; i < result.values.size(); ++i) {
    std::size_t index = 0;
    for (std::size_t axis = strides.size(), rest = i; axis-- > 0; rest /= result.shape[axis]) {
      index += rest % result.shape[axis] * strides[axis];
    }
    result.values[i] = static_cast<T>(array.get(index));
  }
  return result;
}

}  // namespace iwmf::detail::io
