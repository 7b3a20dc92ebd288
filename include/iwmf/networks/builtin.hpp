#pragma once
// The network that ships in the headers. docs/model-card.md describes it.

#include <iwmf/core/once.hpp>
#include <iwmf/networks/unet.hpp>
#include <map>

namespace iwmf {
namespace detail {

IWMF_DETAIL_HEAVY UnetConfig builtin_config();
IWMF_DETAIL_HEAVY std::vector<float> builtin_tensor(const std::string& name, const std::vector<std::size_t>& shape);

inline Unet make_builtin_network() { return make_usual_cpu_unet(builtin_config(), builtin_tensor); }

}  // namespace detail

/// A fresh copy of the built-in network, with other kernels, another precision or a fixed size.
inline Unet builtin_network(const UnetOptions& options) {
  return detail::make_cpu_unet(detail::builtin_config(), detail::builtin_tensor, options);
}

/// A small diffusion model of faces and photos, for any image size. It is unpacked once, on first use.
inline Unet builtin_network() { return detail::once<detail::make_builtin_network>(); }

/// Its weights, for another framework: row-major, under their names in a model folder. docs/model-card.md has the
/// shape.
IWMF_DETAIL_HEAVY std::map<std::string, std::vector<float>> builtin_weights();

}  // namespace iwmf

#ifndef IWMF_COMPILED
#include <iwmf/networks/builtin_tensors.hpp>
#endif
