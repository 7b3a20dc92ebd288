#pragma once
// Opens published networks and your own. Adds nlohmann/json to what the library needs.

#include <iwmf/io/checkpoint/options.hpp>
#include <iwmf/networks/unet.hpp>

namespace iwmf {

/// Loads a diffusers folder, or one file of weights: see docs/networks.md. Nothing in a file is ever executed.
IWMF_DETAIL_HEAVY Unet load_unet(const std::filesystem::path& path, const LoadOptions& options = {});

}  // namespace iwmf

#ifndef IWMF_COMPILED
#include <iwmf/io/load_unet.hpp>
#endif
