#pragma once
// The parts of iwmf._native. python/iwmf/_native.pyi lists what they define.
//
// A Python callback is held as a handle, which does not own it: the garbage collector cannot look inside a
// std::function, so a cycle through one would never be freed. The Python object that passed it keeps it alive.

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <iwmf/diffusion/adapters.hpp>

#include "arrays.hpp"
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

void bind_networks(nb::module_& module);
void bind_methods(nb::module_& module);
void bind_restoration(nb::module_& module);
void bind_guard(nb::module_& module);
void bind_files(nb::module_& module);

}  // namespace native
