#pragma once
// Between NumPy's arrays and the library's. The Python side has made them contiguous, and of these types.

#include <nanobind/ndarray.h>

#include <iwmf/core/bytes.hpp>

namespace native {

namespace nb = nanobind;

template <class T, std::size_t Rank>
using Given = nb::ndarray<const T, nb::ndim<Rank>, nb::c_contig, nb::device::cpu>;

template <class T>
using Returned = nb::ndarray<nb::numpy, T>;

template <std::size_t Rank, class Array>
std::array<std::size_t, Rank> shape_of(const Array& array) {
  std::array<std::size_t, Rank> shape{};
  for (std::size_t axis = 0; axis < Rank; ++axis) shape[axis] = array.shape(axis);
  return shape;
}

/// The same values in another shape, without a copy.
template <std::size_t Rank, class Tensor>
xt::xtensor<float, Rank> reshaped(Tensor values, const std::array<std::size_t, Rank>& shape) {
  xt::xtensor<float, Rank> result;
  result.storage() = std::move(values.storage());
  result.resize(shape);
  return result;
}

/// Bytes become values in [0, 1]. It needs no GIL.
template <std::size_t Rank, class Array>
auto to_tensor(const Array& array) {
  using T = std::remove_const_t<typename Array::Scalar>;
  if constexpr (std::same_as<T, std::uint8_t>) {
    const iwmf::ByteLayout one_row{1, array.size(), iwmf::ChannelOrder::grey};
    return reshaped(iwmf::from_bytes({array.data(), array.size()}, one_row), shape_of<Rank>(array));
  } else {
    auto tensor = xt::xtensor<T, Rank>::from_shape(shape_of<Rank>(array));
    std::copy_n(array.data(), array.size(), tensor.data());
    return tensor;
  }
}

/// A result on its way to NumPy. It is made without the GIL, and handed over with it.
template <class T>
class Result {
 public:
  /// For bytes, the values must be in [0, 1].
  template <std::size_t Rank>
  explicit Result(xt::xtensor<float, Rank> tensor) : shape_(tensor.shape().begin(), tensor.shape().end()) {
    const std::size_t size = tensor.size();
    iwmf::Image<float> row = reshaped<3>(std::move(tensor), {1, size, 1});
    if constexpr (std::same_as<T, float>) {
      values_ = std::make_unique<Values>(std::move(row));
    } else {
      values_ = std::make_unique<Values>(iwmf::to_bytes(std::move(row)));
    }
  }

  Returned<T> to_numpy() && {
    const nb::capsule owner(values_.get(), [](void* values) noexcept { delete static_cast<Values*>(values); });
    return {values_.release()->data(), shape_.size(), shape_.data(), owner};
  }

 private:
  using Values = std::conditional_t<std::same_as<T, float>, iwmf::Image<float>, std::vector<T>>;
  std::vector<std::size_t> shape_;
  std::unique_ptr<Values> values_;
};

template <std::size_t Rank>
Returned<float> to_numpy(xt::xtensor<float, Rank> tensor) {
  return Result<float>(std::move(tensor)).to_numpy();
}

/// Of what a callback returned.
template <std::size_t Rank>
xt::xtensor<float, Rank> tensor_from(nb::handle array) {
  return to_tensor<Rank>(nb::cast<Given<float, Rank>>(array));
}

inline std::vector<float> vector_from(nb::handle array) {
  const auto values = nb::cast<Given<float, 1>>(array);
  return {values.data(), values.data() + values.size()};
}

}  // namespace native
