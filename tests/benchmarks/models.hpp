#pragma once

#include <iwmf/io/checkpoint.hpp>
#include <iwmf/networks/builtin.hpp>

namespace bench {

inline iwmf::InstructionSet instruction_set_named(const std::string& name) {
  for (const iwmf::InstructionSet set : iwmf::available_instruction_sets()) {
    if (name_of(set) == name) return set;
  }
  throw iwmf::Error("this processor has no instruction set " + name);
}

/// "builtin", or a path.
inline iwmf::detail::Checkpoint checkpoint_named(const std::string& name) {
  if (name != "builtin") return iwmf::detail::open_checkpoint(name, {});
  return {iwmf::detail::builtin_config(), iwmf::detail::builtin_tensor, name};
}

}  // namespace bench
