#pragma once
// From the command line's method options to a purifier.

#include <iwmf/guard/guard.hpp>
#include <iwmf/methods/method.hpp>
#include <nlohmann/json.hpp>

#include "model.hpp"

namespace purify {

struct MethodOptions {
  iwmf::MethodRequest request;
  ModelOptions model;
  GuardOptions guard;
};

/// The chosen purifier, with its model loaded. Safe to call from many threads.
struct Method : iwmf::Method<float> {
  std::size_t images_together = 1;
  nlohmann::ordered_json record{};  ///< Its settings, model and device, for --json.
  std::optional<iwmf::Guard> guard{};
};

Method open_method(const MethodOptions& options);

}  // namespace purify
