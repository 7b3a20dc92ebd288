#pragma once
// What needs ONNX Runtime or LibTorch. A build without one throws an Error that says how to add it.

#include <iwmf/guard/model.hpp>

#include "model.hpp"

namespace purify {

void add_onnx(iwmf::Models<float>& models, iwmf::ModelNeed need, const ModelOptions& options);

iwmf::GuardedModel open_guarded_model(const GuardOptions& options, std::size_t threads);

/// The built-in network, unless there is a path.
iwmf::AnyNetwork<float> open_torch_network(const std::optional<std::filesystem::path>& path,
                                           const ModelOptions& options);

}  // namespace purify
