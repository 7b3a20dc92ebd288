#pragma once
// From --guard and --calibration to a guard.

#include <CLI/CLI.hpp>
#include <iwmf/guard/guard.hpp>
#include <iwmf/io/calibration.hpp>

#include "runtimes.hpp"

namespace purify {

inline std::array<float, 3> parse_channels(std::string_view flag, const std::string& text) {
  std::istringstream stream(text.find(',') == std::string::npos ? join(text, ',', text, ',', text) : text);
  std::array<float, 3> values{};
  std::array<char, 2> commas{};
  stream >> values[0] >> commas[0] >> values[1] >> commas[1] >> values[2];
  if (stream.fail() || !stream.eof() || commas != std::array{',', ','}) {
    wrong_usage(flag, " must be one number, or three such as 0.5,0.4,0.3, but is '", text, "'");
  }
  return values;
}

inline void add_guard_flags(CLI::App& app, GuardOptions& options) {
  const auto take = [&](const char* name, const char* value, const char* help,
                        const std::function<void(const std::string&)>& keep) {
    return app.add_option_function<std::string>(name, keep, help)->type_name(value)->group("Screening");
  };
  CLI::Option* const guard = take("--guard", "MODEL", "Also look for attacks on this .onnx matcher or classifier",
                                  [&](const std::string& text) { options.model = text; });
  CLI::Option* const calibration =
      take("--calibration", "FILE", "What iwmf.Guard saved, for that model and this method",
           [&](const std::string& text) { options.calibration = text; });
  guard->needs(calibration);
  calibration->needs(guard);
  take("--mean", "R,G,B", "That model takes (pixel - mean) / std, where white is 1 (default: 0)",
       [&](const std::string& text) { options.mean = parse_channels("--mean", text); })
      ->needs(guard);
  take("--std", "R,G,B", "(default: 1)", [&](const std::string& text) {
    options.std = parse_channels("--std", text);
  })->needs(guard);
  app.add_flag("--bgr", options.bgr, "That model takes blue first")->group("Screening")->needs(guard);
}

inline std::optional<iwmf::Guard> open_guard(const GuardOptions& options, const iwmf::Method<float>& method,
                                             std::size_t threads) {
  if (!options.model) return std::nullopt;
  const iwmf::GuardedModel model = open_guarded_model(options, threads);
  const iwmf::Calibration calibration = iwmf::load_calibration(options.calibration);
  return iwmf::io::naming(options.calibration, [&] { return iwmf::Guard(model, method, calibration); });
}

}  // namespace purify
