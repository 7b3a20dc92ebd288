// The pickle reader and the search for tensors in what it built.

#include "../checkpoint/any_bytes.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  any_bytes::read_pickle({data, size});
  return 0;
}
