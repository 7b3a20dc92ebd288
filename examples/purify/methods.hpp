#pragma once
// From the command line's method options to a purifier.

#include <CLI/App.hpp>
#include <iwmf/purifiers/any_purifier.hpp>
#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "model.hpp"

namespace purify {

/// The command was used wrongly: exit status 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct MethodOptions {
  std::vector<std::string> methods{"iwmf-diff"};
  std::string preset = "balanced";
  ModelOptions model;
  // Those that are set override the preset.
  std::optional<double> lambda, sigma, strength, eta, eta_b;
  std::optional<int> window, steps, rounds, draws;
  std::optional<std::string> positions, convention, variant, variance;
  std::optional<bool> clip;
  std::vector<int> timesteps;
};

void add_method_options(CLI::App& app, MethodOptions& options);

/// The chosen purifier, with its model loaded. Safe to call from many threads.
class Method {
 public:
  Method(const MethodOptions& options, std::size_t threads);

  iwmf::Image<float> operator()(const iwmf::Image<float>& image, const iwmf::RunOptions& options) const {
    return (*purifier_)(image, options);
  }

  [[nodiscard]] std::size_t network_calls(iwmf::Size size) const { return purifier_->network_calls(size); }
  [[nodiscard]] const std::string& name() const { return name_; }

  /// Every setting in force: an object, or for a chain an object whose "stages" has one for each.
  [[nodiscard]] const nlohmann::ordered_json& settings() const { return settings_; }

 private:
  std::optional<iwmf::AnyPurifier<float>> purifier_;
  std::string name_;
  nlohmann::ordered_json settings_;
};

}  // namespace purify
