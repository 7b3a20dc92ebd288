#include "../runtimes.hpp"

namespace purify {

/// iwmf::open_models refuses what is in ONNX already.
void add_onnx(iwmf::Models<float>& /*models*/, iwmf::ModelNeed /*need*/, const ModelOptions& /*options*/) {}

}  // namespace purify
