#pragma once
// Tells whether a purifier and a model are those of a calibration, by what they make of fixed pictures. Unlike a hash
// of their files, that survives another processor or an export to ONNX, and notices other preprocessing.
// Stored calibrations depend on the pictures, the seed and the samples' places, so none of those may change.

#include <iwmf/guard/measures.hpp>
#include <iwmf/methods/request.hpp>
#include <iwmf/purifiers/any_purifier.hpp>

namespace iwmf::detail::guard {

constexpr std::size_t probe_samples = 128;
constexpr double purifier_tolerance = 2e-3;  ///< Of a pixel. Instruction sets agree to half of it.
constexpr double model_tolerance = 0.01;     ///< Of the outputs' length.

/// Waves, coarse and fine, that differ between the channels and have no symmetry.
inline Batch<float> probe_pictures(std::size_t count, Size size) {
  auto pictures = empty_batch<float>(count, {size.height, size.width, 3});
  for (std::size_t i = 0; i < pictures.size(); ++i) {
    const auto at = [i](std::size_t stride, std::size_t length) { return static_cast<double>(i / stride % length); };
    const double c = at(1, 3), x = at(3, size.width), y = at(3 * size.width, size.height);
    const double n = at(3 * size.width * size.height, count);
    const double u = x / static_cast<double>(size.width), v = y / static_cast<double>(size.height);
    pictures.data()[i] = static_cast<float>(0.6 - 0.1 * c + 0.2 * std::sin((5 + 4 * n) * u + 3 * v + c * (n + 1)) +
                                            0.12 * std::sin(23 * u * v + (11 - 7 * n) * v + 2 * c) +
                                            0.05 * std::sin(0.9 * x + c) * std::sin(1.3 * y + n));
  }
  return pictures;
}

inline std::vector<float> probe_purifier(const AnyPurifier<float>& purifier, Size size, std::size_t threads,
                                         bool distilled = true) {
  const Batch<float> purified = purifier.batch(
      probe_pictures(1, size), {.seed = 1, .threads = threads, .single_scale = true, .distilled = distilled});
  std::vector<float> samples(probe_samples);
  for (std::size_t i = 0; i < samples.size(); ++i) samples[i] = purified.data()[i * 1'000'003 % purified.size()];
  return samples;
}

/// It samples what the rule compares, so an embedding's length and a constant added to all logits do not count.
inline std::vector<float> probe_model(const GuardedModel& model, const Calibration& calibration) {
  const ModelOutputs outputs = model(probe_pictures(2, calibration.size), calibration.width);
  const std::size_t count = std::min(probe_samples, calibration.width);
  std::vector<float> samples;
  for (std::size_t picture = 0; picture < 2; ++picture) {
    const std::vector<float> values = features(row_of(outputs, picture), calibration.outputs);
    // Log-probabilities share a large offset, beside which any change would look small.
    const double sum = std::reduce(values.begin(), values.end(), 0.0);
    const double offset = calibration.outputs == OutputKind::embeddings ? 0 : sum / static_cast<double>(values.size());
    for (std::size_t i = 0; i < count; ++i)
      samples.push_back(static_cast<float>(values[i * values.size() / count] - offset));
  }
  return samples;
}

inline std::map<std::string, std::string> texts_of(const Method<float>& method) {
  std::map<std::string, std::string> texts;
  for (const MethodStage& stage : method.stages) {
    const std::string prefix = method.stages.size() > 1 ? stage.name + '.' : "";
    for (const Setting& setting : stage.settings) texts[prefix + setting.name] = setting_text(setting.value);
  }
  if (method.draws) texts["draws"] = std::to_string(*method.draws);
  return texts;
}

/// A setting that only one side has is left to the probe: a later release may have added it. So is `distilled`.
/// Those of scales do not count, since a guard purifies at the model's size alone.
inline void check_settings(const Calibration& calibration, const std::string& method,
                           const std::map<std::string, std::string>& settings) {
  if (calibration.method.empty() || method.empty()) return;
  if (calibration.method != method) refuse_calibration("for the method ", calibration.method, ", not ", method);
  for (const auto& [name, value] : calibration.settings) {
    const auto found = settings.find(name);
    if (found == settings.end() || found->second == value) continue;
    if (name.ends_with("multiscale") || name == "size" || name.ends_with("distilled")) continue;
    refuse_calibration("with ", name, " = ", value, ", not ", found->second);
  }
}

inline bool is_same_purifier(const std::vector<float>& now, const std::vector<float>& then) {
  const auto near = [](float a, float b) { return within(double{a} - b, -purifier_tolerance, purifier_tolerance); };
  return std::equal(now.begin(), now.end(), then.begin(), then.end(), near);
}

/// A user's function may ignore the seed. Its probe is then empty, and says only that.
inline std::vector<float> repeatable_probe(const AnyPurifier<float>& purifier, Size size, std::size_t threads = 0) {
  const std::vector<float> probe = probe_purifier(purifier, size, threads);
  return is_same_purifier(probe, probe_purifier(purifier, size, threads)) ? probe : std::vector<float>();
}

/// Returns whether the purifier may use its students. A calibration that was made without them is kept to that.
inline bool check_purifier(const Calibration& calibration, const AnyPurifier<float>& purifier) {
  const std::vector<float>& then = calibration.purifier_probe;
  if (then.empty() && repeatable_probe(purifier, calibration.size).empty()) return true;
  for (const bool distilled : {true, false}) {
    if (is_same_purifier(probe_purifier(purifier, calibration.size, 0, distilled), then)) return distilled;
  }
  refuse_calibration("for a purifier with other weights or settings");
}

/// Otherwise a verdict would depend on who else is in the call. The allowance is for dynamic quantisation.
inline void check_batch_independence(const GuardedModel& model, Size size, std::size_t width = 0) {
  Batch<float> others = probe_pictures(3, size);
  for (std::size_t i = others.size() / 3; i < others.size(); ++i) others.data()[i] *= 0.4F;
  const ModelOutputs first = model(probe_pictures(2, size), width), second = model(others, first.shape(1));
  std::vector<float> gap(first.shape(1));
  std::transform(first.data(), first.data() + gap.size(), second.data(), gap.begin(), std::minus());
  if (length(gap) <= 0.2 * length(row_of(first, 0))) return;
  fail(ErrorKind::bad_model,
       "the model's answer for an image depends on the others in its batch, or on chance: "
       "batch normalisation must use running statistics, and dropout must be off");
}

inline bool is_same_model(std::vector<float> now, const std::vector<float>& then) {
  if (now.size() != then.size()) return false;
  const double allowed = model_tolerance * length(now);
  std::transform(now.begin(), now.end(), then.begin(), now.begin(), std::minus());
  return within(length(now), 0, allowed);
}

inline void check_model(const Calibration& calibration, const GuardedModel& model, const std::vector<float>& then,
                        const char* what) {
  if (!is_same_model(probe_model(model, calibration), then)) {
    refuse_calibration("for a ", what, " with other weights, normalisation or channel order");
  }
  check_batch_independence(model, calibration.size, calibration.width);
}

}  // namespace iwmf::detail::guard
