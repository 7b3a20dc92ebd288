#include "fuzz/file_properties.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  file_properties::array_reads({data, size});
  return 0;
}
