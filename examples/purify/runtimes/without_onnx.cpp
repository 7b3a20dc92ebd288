#include "../runtimes.hpp"

namespace purify {

/// iwmf::open_models refuses what is in ONNX already.
void add_onnx(iwmf::Models<float>& /*models*/, iwmf::ModelNeed /*need*/, const ModelOptions& /*options*/) {}

iwmf::GuardedModel open_guarded_model(const GuardOptions& /*options*/, std::size_t /*threads*/) {
  fail("--guard needs ONNX Runtime, which this build lacks: install conda-forge's onnxruntime-cpp, ",
       "and run CMake with -DIWMF_WITH_ONNX=ON -DOnnxRuntime_ROOT=PREFIX");
}

}  // namespace purify
