#pragma once
// The network that ships in the headers. docs/model-card.md describes it.

#include <iwmf/core/once.hpp>
#include <iwmf/networks/unet.hpp>
#include <map>

namespace iwmf {
namespace detail {

/// Of the built-in network, or of one of its students.
IWMF_DETAIL_HEAVY UnetConfig builtin_config(std::optional<Student> student = {});
IWMF_DETAIL_HEAVY WeightReader builtin_reader(std::optional<Student> student = {});

/// `make(config, reader)` returns a Unet. A student is made when a purifier asks for it.
template <class Make>
Unet builtin_with_students(const Make& make) {
  return make(builtin_config(), builtin_reader()).with_students([make](Student student) {
    return make(builtin_config(student), builtin_reader(student));
  });
}

inline Unet make_builtin_teacher() { return make_usual_cpu_unet(builtin_config(), builtin_reader()); }

template <Student Which>
Unet make_builtin_student() {
  return make_usual_cpu_unet(builtin_config(Which), builtin_reader(Which));
}

/// Most programs call only a student, and need not unpack the teacher.
inline Unet make_builtin_network() {
  return Unet::deferred(builtin_config(), once<make_builtin_teacher>).with_students([](Student student) {
    return student == Student::fast ? once<make_builtin_student<Student::fast>>()
                                    : once<make_builtin_student<Student::balanced>>();
  });
}

}  // namespace detail

/// A fresh copy of the built-in network, with other kernels, another precision or a fixed size.
inline Unet builtin_network(const UnetOptions& options) {
  return detail::builtin_with_students([options](const detail::UnetConfig& config, const detail::WeightReader& reader) {
    return detail::make_cpu_unet(config, reader, options);
  });
}

/// A small diffusion model of faces and photos, for any image size. It is unpacked once, on first use.
inline Unet builtin_network() { return detail::once<detail::make_builtin_network>(); }

/// Its weights, or a student's, for another framework: row-major, under their names in a model folder.
/// docs/model-card.md has the shape.
IWMF_DETAIL_HEAVY std::map<std::string, std::vector<float>> builtin_weights(std::optional<Student> student = {});

}  // namespace iwmf

#ifndef IWMF_COMPILED
#include <iwmf/networks/builtin_tensors.hpp>
#endif
