#pragma once
// The guard's handles, and the way of its model, settings and answers between C and C++.

#include <cstring>
#include <iwmf/c/boundary.hpp>
#include <iwmf/guard/guard.hpp>
#include <iwmf/io/calibration.hpp>

struct iwmf_image {
  iwmf::Image<float> values;
};

struct iwmf_guard {
  iwmf::Guard guard;
  std::size_t row_length;
  std::string json = guard.is_calibrated() ? iwmf::calibration_to_json(guard.calibration()) : "";
};

struct iwmf_details {
  std::map<std::string, double> numbers;
  std::string reason;
};

namespace {
namespace iwmf_c {

inline iwmf::GuardedModel guarded_model(iwmf_model model, void* data, std::size_t row_length) {
  if (row_length < 2 || row_length > (1U << 28U)) {
    throw Error(ErrorKind::bad_setting, "row_length must be from 2 to 2^28, but is " + std::to_string(row_length));
  }
  return [=](const iwmf::Batch<float>& images) {
    auto outputs = iwmf::ModelOutputs::from_shape({images.shape(0), row_length});
    std::memset(outputs.data(), 0xFF, outputs.size() * sizeof(float));  // NaN, so what it does not fill is refused
    const int status = model(data, images.data(), images.shape(0), images.shape(1), images.shape(2), outputs.data());
    if (status != 0) throw Error(ErrorKind::bad_model, "the model's function returned " + std::to_string(status));
    return outputs;
  };
}

inline iwmf::Detector detector_of(iwmf_detector detector, void* data) {
  return [=](const iwmf::Image<float>& image) {
    constexpr std::size_t room = 256;
    std::vector<float> values(10 * room);
    std::size_t count = 0;
    const int status = detector(data, image.data(), image.shape(0), image.shape(1), values.data(), room, &count);
    if (status != 0) throw Error(ErrorKind::bad_model, "the detector returned " + std::to_string(status));
    if (count > room) throw Error(ErrorKind::bad_model, "the detector counted more faces than it had room for");
    return iwmf::landmarks_from({values.data(), 10 * count});
  };
}

inline iwmf::CalibrationSettings calibration_settings(const char* text, bool pairs) {
  iwmf::CalibrationSettings settings;
  for (const auto& [name, value] : split_settings(text)) {
    std::istringstream in(value);
    in.imbue(std::locale::classic());
    in >> std::boolalpha;
    char times = 'x';
    if (name == "false_accepts" && pairs) {
      in >> settings.false_accepts;
    } else if (name == "false_rejects" && pairs) {
      in >> settings.false_rejects;
    } else if (name == "threshold" && pairs) {
      in >> settings.threshold.emplace();
    } else if (name == "cameras") {
      in >> settings.cameras;
    } else if (name == "false_alarms") {
      in >> settings.false_alarms;
    } else if (name == "embeddings") {
      in >> settings.embeddings;
    } else if (name == "noise_test") {
      in >> settings.noise_test.emplace();
    } else if (name == "size") {
      iwmf::Size& size = settings.size.emplace();
      in >> size.height >> times >> size.width;
    } else {
      in.setstate(std::ios::failbit);
    }
    if (in.fail() || times != 'x' || in.peek() != std::istringstream::traits_type::eof()) {
      throw Error(ErrorKind::bad_setting,
                  std::string("cannot use '")
                      .append(name)
                      .append("=")
                      .append(value)
                      .append("': the settings are like false_alarms=0.01, size=112x112, "
                              "embeddings=true, noise_test=true, cameras=false and, for "
                              "verification, false_accepts=0.001, threshold=0.3 and false_rejects=0.05"));
    }
  }
  return settings;
}

inline iwmf::Photos photos_of(iwmf_image* const* images, std::size_t count) {
  return {count, [images](std::size_t index) { return given(given(images, "photos")[index], "each image")->values; }};
}

inline std::vector<std::string> names_of(const char* const* people, std::size_t count) {
  if (count > INT32_MAX) throw Error("there are too many photos; is count negative?");
  std::vector<std::string> names(count);
  for (std::size_t i = 0; i < count; ++i) names[i] = given(given(people, "people")[i], "each name");
  return names;
}

/// The options' id is for one image.
inline iwmf::RunOptions for_many(const iwmf_options* options) {
  iwmf::RunOptions run = run_options(options);
  run.image_ids.clear();
  return run;
}

/// Hands out the guard that `make` makes of another.
template <class Make>
iwmf_status derived(const iwmf_guard* guard, iwmf_guard** result, const Make& make) {
  return status_of([&] {
    *given(result, "the new guard") = nullptr;
    *result = new iwmf_guard{make(given(guard, "guard")->guard), guard->row_length};
  });
}

/// Sets the outputs to a refusal first, so that they are one whichever way the call fails.
template <class Work>
iwmf_status answered(int* flag, int refusal, iwmf_details** details, const Work& work) {
  if (flag != nullptr) *flag = refusal;
  if (details != nullptr) *details = nullptr;
  return status_of([&] {
    given(flag, refusal == 0 ? "accepted" : "suspected");
    iwmf_details found;
    const bool answer = work(found);
    if (details != nullptr) *details = new iwmf_details(std::move(found));
    *flag = answer ? 1 : 0;
  });
}

inline void record(const iwmf::Screening& found, iwmf_details& details) {
  details = {{{"suspected", found.suspected},
              {"agreement", found.agreement},
              {"noise", found.noise},
              {"agreement_passed", found.agreement_passed},
              {"noise_passed", found.noise_passed},
              {"retake", found.retake}},
             found.reason()};
}

/// Returns whether it is accepted.
inline bool recorded(const iwmf::Verdict& verdict, iwmf_details& details) {
  record(verdict, details);
  details.numbers.insert({{"score", verdict.score},
                          {"raw_score", verdict.raw_score},
                          {"score_passed", verdict.score_passed},
                          {"raw_score_passed", verdict.raw_score_passed},
                          {"hardened_score", verdict.hardened_score},
                          {"hardened_score_passed", verdict.hardened_score_passed}});
  details.reason = verdict.reason();
  return verdict.accepted;
}

}  // namespace iwmf_c
}  // namespace
