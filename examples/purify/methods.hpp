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
  std::optional<double> lambda, sigma, strength, eta, eta_b, threshold;
  std::optional<int> window, steps, rounds, draws, candidates, keep;
  std::optional<std::string> positions, convention, variant, variance, agent;
  std::optional<bool> clip;
  std::vector<int> timesteps;
};

void add_method_options(CLI::App& app, MethodOptions& options);

/// The chosen purifier, with its model loaded. Safe to call from many threads.
class Method {
 public:
  explicit Method(const MethodOptions& options);

  iwmf::Image<float> operator()(const iwmf::Image<float>& image, const iwmf::RunOptions& options) const {
    return (*purifier_)(image, options);
  }

  [[nodiscard]] std::size_t network_calls(iwmf::Size size) const { return purifier_->network_calls(size); }
  [[nodiscard]] std::size_t images_together() const { return images_together_; }
  [[nodiscard]] const std::string& name() const { return name_; }

  /// Every setting in force: an object, or for a chain an object whose "stages" has one for each.
  [[nodiscard]] const nlohmann::ordered_json& settings() const { return settings_; }

 private:
  std::optional<iwmf::AnyPurifier<float>> purifier_;
  std::size_t images_together_ = 1;
  std::string name_;
  nlohmann::ordered_json settings_;
};

}  // namespace purify
