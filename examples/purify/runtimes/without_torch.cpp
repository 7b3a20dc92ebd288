#include "../runtimes.hpp"

namespace purify {

iwmf::AnyNetwork<float> open_torch_network(const std::optional<std::filesystem::path>& /*path*/,
                                           const ModelOptions& options) {
  fail("--device ", options.device, " needs LibTorch, which this build lacks: install PyPI's torch or ",
       "conda-forge's pytorch, and run CMake with -DIWMF_WITH_TORCH=ON -DLibTorch_ROOT=FOLDER");
}

}  // namespace purify
