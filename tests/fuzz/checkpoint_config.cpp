// The JSON files of a diffusers model.

#include "../checkpoint/any_bytes.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  any_bytes::read_config({data, size});
  return 0;
}
