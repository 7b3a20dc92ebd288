#pragma once
// The C interface's handles, owned, and the inputs that the tests share.

#include <iwmf/c/iwmf.h>

#include <memory>
#include <random>
#include <support/catch.hpp>
#include <vector>

namespace handles {

using Bytes = std::vector<std::uint8_t>;
using Purifier = std::shared_ptr<iwmf_purifier>;
using Options = std::shared_ptr<iwmf_options>;

inline constexpr const char* checkpoint = IWMF_TEST_DATA "/checkpoints/files/pipeline";
inline constexpr const char* pin_folder = IWMF_TEST_DATA "/onnx/pin";

inline Purifier create(const char* method, const char* settings = nullptr, const char* model = nullptr,
                       unsigned flags = 0, const char* preset = nullptr) {
  iwmf_purifier* purifier = nullptr;
  if (iwmf_purifier_create_with_flags(method, preset, settings, model, flags, &purifier) != IWMF_OK) {
    throw std::runtime_error(iwmf_last_error());
  }
  return {purifier, iwmf_purifier_destroy};
}

inline Options seeded(std::uint64_t seed) {
  iwmf_options* options = nullptr;
  iwmf_options_create(&options);
  iwmf_options_set_seed(options, seed);
  return {options, iwmf_options_destroy};
}

inline Bytes random_bytes(std::size_t count) {
  std::mt19937 engine(1);
  Bytes bytes(count);
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(engine());
  return bytes;
}

inline constexpr std::size_t side = 16;
inline Bytes square() { return random_bytes(side * side * 3); }

/// It throws, as any thread may.
inline Bytes purify_square(const Purifier& purifier, const Options& options) {
  Bytes bytes = square();
  if (iwmf_purify_bytes(purifier.get(), bytes.data(), bytes.data(), side, side, IWMF_RGB, 0, options.get()) != 0) {
    throw std::runtime_error(iwmf_last_error());
  }
  return bytes;
}

}  // namespace handles
