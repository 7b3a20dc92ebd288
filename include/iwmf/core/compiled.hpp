#pragma once
// The parts that are slow to compile are declared in one header and defined in another, which the first includes.
// The target iwmf::compiled defines IWMF_COMPILED: that leaves the definitions out, and links them from a library.

#include <iwmf/core/compiler.hpp>

#ifdef IWMF_COMPILED
#define IWMF_DETAIL_HEAVY
#else
#define IWMF_DETAIL_HEAVY inline
#endif
