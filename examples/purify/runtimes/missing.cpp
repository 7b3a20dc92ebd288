// What a build says in place of the parts whose libraries CMake did not find.

#include "../hub.hpp"
#include "../model.hpp"

namespace purify {

#ifndef PURIFY_WITH_onnx
/// iwmf::open_models refuses what is in ONNX already.
void add_onnx(iwmf::Models<float>& /*models*/, iwmf::ModelNeed /*need*/, const ModelOptions& /*options*/) {}

iwmf::GuardedModel open_guarded_model(const GuardOptions& /*options*/, std::size_t /*threads*/) {
  fail("--guard needs ONNX Runtime, which this build lacks: install conda-forge's onnxruntime-cpp, ",
       "and run CMake with -DIWMF_WITH_ONNX=ON -DOnnxRuntime_ROOT=PREFIX");
}
#endif

#ifndef PURIFY_WITH_torch
iwmf::AnyNetwork<float> open_torch_network(const std::optional<std::filesystem::path>& /*path*/,
                                           const ModelOptions& options) {
  fail("--device ", options.device, " needs LibTorch, which this build lacks: install PyPI's torch or ",
       "conda-forge's pytorch, and run CMake with -DIWMF_WITH_TORCH=ON -DLibTorch_ROOT=FOLDER");
}
#endif

#ifndef PURIFY_WITH_hub
std::filesystem::path fetch_model(const std::string& name, const std::string& /*variant*/, const Wait& /*wait*/) {
  fail(name, ": not found on disk, and this build cannot download, since it lacks libcurl or OpenSSL: install both ",
       "and build again, or give --model the folder that `hf download` prints");
}
#endif

}  // namespace purify
