#pragma once
// What needs ONNX Runtime or LibTorch. In a build without one, its functions throw an Error that says how to add it.

#include <iwmf/purifiers/any_purifier.hpp>

#include "model.hpp"

namespace purify {

iwmf::AnyNetwork<float> open_onnx_network(const std::filesystem::path& file, const ModelOptions& options);
iwmf::AnyPurifier<float> open_avae(const ModelOptions& options, int candidates);
iwmf::AnyPurifier<float> open_learned_pin(const ModelOptions& options);

/// The built-in network, unless there is a path.
iwmf::AnyNetwork<float> open_torch_network(const std::optional<std::filesystem::path>& path,
                                           const ModelOptions& options);

}  // namespace purify
