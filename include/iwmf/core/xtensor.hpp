#pragma once
// The parts of xtensor that the library uses. Its headers moved in version 0.26.

#include <iwmf/core/compiler.hpp>

#if __has_include(<xtensor/containers/xtensor.hpp>)
#include <xtensor/containers/xtensor.hpp>
#else
#include <xtensor/xtensor.hpp>
#endif
