#pragma once
// From the command line's method options to a purifier.

#include <CLI/App.hpp>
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

void add_method_options(CLI::App& app, MethodOptions& options);

/// The chosen purifier, with its model loaded. Safe to call from many threads.
class Method {
 public:
  explicit Method(const MethodOptions& options);

  iwmf::Image<float> operator()(iwmf::Image<float> image, const iwmf::RunOptions& options) const {
    return method_.purifier(std::move(image), options);
  }

  [[nodiscard]] std::size_t network_calls(iwmf::Size size) const { return method_.purifier.network_calls(size); }
  [[nodiscard]] std::size_t images_together() const { return images_together_; }
  [[nodiscard]] const std::string& name() const { return method_.name; }
  [[nodiscard]] const nlohmann::ordered_json& settings() const { return settings_; }
  [[nodiscard]] const std::optional<iwmf::Guard>& guard() const { return guard_; }

  /// The size that its score network is fixed at, if any.
  [[nodiscard]] std::optional<iwmf::Size> fixed_size() const {
    return method_.network ? method_.network->size : std::nullopt;
  }

 private:
  Method(const MethodOptions& options, iwmf::ModelNeed need);

  iwmf::Method<float> method_;
  std::size_t images_together_;
  nlohmann::ordered_json settings_;
  std::optional<iwmf::Guard> guard_;
};

}  // namespace purify
