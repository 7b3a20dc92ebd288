#pragma once
// Light loops over an image's values, in a form that GCC vectorises at -O2.

#include <cstddef>
#include <iwmf/core/compiler.hpp>

namespace iwmf::detail {

/// Calls `step(i)` for every i under `count`. No step may read what another writes. Capture pointers by value.
template <class Step>
void for_each_index(std::size_t count, Step step) {
  const std::size_t in_whole_vectors = count / 16 * 16;
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC ivdep
#endif
  for (std::size_t i = 0; i < in_whole_vectors; ++i) step(i);
  for (std::size_t i = in_whole_vectors; i < count; ++i) step(i);
}

/// Replaces each value by `change(value)`.
template <class Values, class Change>
void change_each(Values& values, Change change) {
  for_each_index(values.size(), [change, data = values.data()](std::size_t i) { data[i] = change(data[i]); });
}

/// Replaces each value by `change(value, other)`, with the value at the same place in `others`.
template <class Values, class Others, class Change>
void change_each(Values& values, const Others& others, Change change) {
  for_each_index(values.size(), [change, data = values.data(), other = others.data()](std::size_t i) {
    data[i] = change(data[i], other[i]);
  });
}

template <class T>
T clamped_to_unit(T value) {
  const T above = value < 0 ? 0 : value;
  return above > 1 ? 1 : above;
}

}  // namespace iwmf::detail
