// safetensors, FlashPack and both formats of torch.save, up to the inferred architecture.

#include "../checkpoint/any_bytes.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  any_bytes::read_weight_file({data, size});
  return 0;
}
