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

namespace native {

using namespace nb::literals;
using Network = iwmf::AnyNetwork<float>;

using Sides = std::pair<std::size_t, std::size_t>;

/// A property that Python reads and writes as a height and a width.
template <class Owner, class Member>
void bind_size(nb::class_<Owner>& type, Member member) {
  type.def_prop_rw(
      "size",
      [member](Owner& owner) {
        const std::optional<iwmf::Size>& size = member(owner);
        return size ? std::optional(Sides{size->height, size->width}) : std::nullopt;
      },
      [member](Owner& owner, Sides sides) {
        member(owner) = iwmf::Size{sides.first, sides.second};
      });
}

void bind_networks(nb::module_& module);
void bind_methods(nb::module_& module);
void bind_restoration(nb::module_& module);
void bind_guard(nb::module_& module);
void bind_files(nb::module_& module);

}  // namespace native
