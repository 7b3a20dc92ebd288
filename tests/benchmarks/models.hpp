#pragma once

#include <iwmf/io/checkpoint.hpp>
#include <iwmf/io/checkpoint/open.hpp>
#include <iwmf/networks/builtin.hpp>

namespace bench {

inline iwmf::InstructionSet instruction_set_named(const std::string& name) {
  for (const iwmf::InstructionSet set : iwmf::available_instruction_sets()) {
    if (name_of(set) == name) return set;
  }
  throw iwmf::Error("this processor has no instruction set " + name);
}

/// `name` is "builtin", "student" or a path. Returns make(config, reader).
template <class Make>
auto build_model(const std::string& name, const Make& make) {
  if (name != "builtin" && name != "student") return iwmf::detail::open_checkpoint(name, {}).build(make);
  const auto student = name == "student" ? std::optional(iwmf::Student::balanced) : std::nullopt;
  return make(iwmf::detail::builtin_config(student), iwmf::detail::builtin_reader(student));
}

}  // namespace bench
