#include "../runtimes.hpp"

namespace purify {
namespace {

[[noreturn]] void refuse(const char* what) {
  fail(what, " needs ONNX Runtime, which this build lacks: install conda-forge's onnxruntime-cpp, and run ",
       "CMake with -DIWMF_WITH_ONNX=ON -DOnnxRuntime_ROOT=PREFIX");
}

}  // namespace

iwmf::AnyNetwork<float> open_onnx_network(const std::filesystem::path& /*file*/, const ModelOptions& /*options*/) {
  refuse("a .onnx model");
}
iwmf::AnyPurifier<float> open_avae(const ModelOptions& /*options*/, int /*candidates*/) { refuse("--method avae"); }
iwmf::AnyPurifier<float> open_learned_pin(const ModelOptions& /*options*/) {
  refuse("PIN's learned agent, unlike --agent top,");
}

}  // namespace purify
