#pragma once
// The parts of iwmf._native, and the conversions that they share. python/iwmf/_native.pyi lists what they define.
//
// A Python callback is held as a handle, which does not own it: the garbage collector cannot look inside a
// std::function, so a cycle through one would never be freed. The Python object that passed it keeps it alive.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <iwmf/core/bytes.hpp>
#include <iwmf/diffusion/adapters.hpp>

#include "gil.hpp"

/// A Size is a tuple of the height and the width.
template <>
struct nanobind::detail::type_caster<iwmf::Size> {
  NB_TYPE_CASTER(iwmf::Size, const_name("tuple[int, int]"))

  bool from_python(handle source, std::uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    std::pair<std::size_t, std::size_t> sides;
    const bool fits = try_cast(source, sides);
    value = {sides.first, sides.second};
    return fits;
  }
  static handle from_cpp(iwmf::Size size, rv_policy /*policy*/, cleanup_list* /*cleanup*/) {
    return nanobind::make_tuple(size.height, size.width).release();
  }
};

namespace native {

using namespace nb::literals;
using Network = iwmf::AnyNetwork<float>;

/// The Python side has made its arrays contiguous, and of these types.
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

void bind_networks(nb::module_& module);
void bind_methods(nb::module_& module);
void bind_restoration(nb::module_& module);
void bind_guard(nb::module_& module);
void bind_files(nb::module_& module);

}  // namespace native
