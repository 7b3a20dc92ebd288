#pragma once
// A guard's calibration as JSON. Adds nlohmann/json to what the library needs.

#include <iwmf/io/stored_json.hpp>

namespace iwmf {
namespace detail::guard {

constexpr const char* calibration_format = "iwmf-calibration";
constexpr std::size_t calibration_version = 2;

constexpr std::array usability_limits{std::pair{"least_aspect", &Calibration::Usability::least_aspect},
                                      std::pair{"most_aspect", &Calibration::Usability::most_aspect},
                                      std::pair{"least_contrast", &Calibration::Usability::least_contrast},
                                      std::pair{"least_sharpness", &Calibration::Usability::least_sharpness},
                                      std::pair{"most_likeness", &Calibration::Usability::most_likeness},
                                      std::pair{"usual_likeness", &Calibration::Usability::usual_likeness}};

inline Calibration::Verification read_verification(const Stored& pairs, std::size_t version) {
  Calibration::Verification found{pairs["score_threshold"].number(), pairs["raw_score_threshold"].number(),
                                  pairs["false_accepts"].rate(), pairs["genuine_rejected"].rate()};
  if (version < 2) return found;
  found.exposure = pairs["exposure"].number();
  found.blotches = {pairs["blotches"]["usual"].number(), pairs["blotches"]["penalty"].number()};
  found.scores = {pairs["scores"]["genuine"].counts(), pairs["scores"]["impostor"].counts()};
  found.raw_scores = {pairs["raw_scores"]["genuine"].counts(), pairs["raw_scores"]["impostor"].counts()};
  if (const Stored tail = pairs["tail"]; !tail.is_null()) found.tail = {tail["start"].number(), tail["scale"].number()};
  if (const Stored copy = pairs["hardened"]; !copy.is_null()) {
    found.hardened = {copy["score_threshold"].number(), copy["probe"].floats()};
  }
  if (const Stored limits = pairs["usability"]; !limits.is_null()) {
    Calibration::Usability& usability = found.usability.emplace(Calibration::Usability{});
    for (const auto& [name, limit] : usability_limits) usability.*limit = limits[name].number();
    for (const Stored& crowd : limits["crowds"].items()) usability.crowds.push_back(crowd.floats());
  }
  return found;
}

inline Calibration read_calibration(const checkpoint::Json& json) {
  if (!json.contains("format") || json["format"] != calibration_format) fail("this JSON is not a guard's calibration");
  const Stored stored(json, "calibration");
  stored.check_version(calibration_version);
  const std::size_t version = stored["version"].count();
  const Stored model = stored["model"], purifier = stored["purifier"], pairs = stored["verification"];
  Calibration calibration{.outputs = model["outputs"].output_kind(),
                          .width = model["width"].count(),
                          .size = {model["size"]["height"].count(), model["size"]["width"].count()},
                          .photos = stored["photos"].count(),
                          .agreement_threshold = stored["agreement_threshold"].number(),
                          .false_alarms = stored["false_alarms"].rate(),
                          .method = purifier["method"].text(),
                          .settings = purifier["settings"].texts(),
                          .purifier_probe = purifier["probe"].floats(),
                          .model_probe = model["probe"].floats()};
  if (const Stored noise = stored["noise_threshold"]; !noise.is_null()) calibration.noise_threshold = noise.number();
  if (!pairs.is_null()) calibration.verification = read_verification(pairs, version);
  if (version >= 2) {
    for (const Stored& item : stored["left_out"].items())
      calibration.left_out[item["index"].count()] = item["reason"].text();
  }
  check_calibration(calibration);
  return calibration;
}

}  // namespace detail::guard

/// The text of a calibration's file. Every later release reads it.
inline std::string calibration_to_json(const Calibration& calibration) {
  using Json = nlohmann::ordered_json;
  const auto rate = [](const Rate& of) { return Json{{"value", of.value}, {"low", of.low}, {"high", of.high}}; };
  const auto bins = [](const Calibration::Histogram& of) {
    return Json{{"genuine", of.genuine}, {"impostor", of.impostor}};
  };
  detail::guard::check_calibration(calibration);
  Json json{{"format", detail::guard::calibration_format},
            {"version", detail::guard::calibration_version},
            {"photos", calibration.photos},
            {"agreement_threshold", calibration.agreement_threshold},
            {"noise_threshold", calibration.noise_threshold ? Json(*calibration.noise_threshold) : Json()},
            {"false_alarms", rate(calibration.false_alarms)},
            {"left_out", Json::array()},
            {"verification", nullptr}};
  for (const auto& [index, reason] : calibration.left_out)
    json["left_out"].push_back({{"index", index}, {"reason", reason}});
  if (const auto& pairs = calibration.verification) {
    json["verification"] = {{"score_threshold", pairs->score_threshold},
                            {"raw_score_threshold", pairs->raw_score_threshold},
                            {"false_accepts", rate(pairs->false_accepts)},
                            {"genuine_rejected", rate(pairs->genuine_rejected)},
                            {"tail", nullptr},
                            {"usability", nullptr},
                            {"hardened", nullptr},
                            {"exposure", pairs->exposure},
                            {"blotches", {{"usual", pairs->blotches.usual}, {"penalty", pairs->blotches.penalty}}},
                            {"scores", bins(pairs->scores)},
                            {"raw_scores", bins(pairs->raw_scores)}};
    if (const auto& copy = pairs->hardened) {
      json["verification"]["hardened"] = {{"score_threshold", copy->score_threshold}, {"probe", copy->probe}};
    }
    if (pairs->tail) json["verification"]["tail"] = {{"start", pairs->tail->start}, {"scale", pairs->tail->scale}};
    if (pairs->usability) {
      Json& limits = json["verification"]["usability"];
      for (const auto& [name, limit] : detail::guard::usability_limits) limits[name] = *pairs->usability.*limit;
      limits["crowds"] = pairs->usability->crowds;
    }
  }
  json["purifier"] = {
      {"method", calibration.method}, {"settings", calibration.settings}, {"probe", calibration.purifier_probe}};
  json["model"] = {{"outputs", choice_names(OutputKind()).at(static_cast<std::size_t>(calibration.outputs))},
                   {"width", calibration.width},
                   {"size", {{"height", calibration.size.height}, {"width", calibration.size.width}}},
                   {"probe", calibration.model_probe}};
  std::string text = json.dump(1) + '\n';
  io::check_file_size(text.size(), detail::checkpoint::max_json_bytes);  // or it could not be read back
  return text;
}

inline Calibration calibration_from_json(std::string_view text) {
  return detail::blaming_the_model([&] {
    io::check_file_size(text.size(), detail::checkpoint::max_json_bytes);
    return detail::guard::read_calibration(detail::checkpoint::parse_json_object(io::as_bytes(text)));
  });
}

inline void save_calibration(const std::filesystem::path& file, const Calibration& calibration) {
  io::naming(file, [&] { io::write_file(file, io::as_bytes(calibration_to_json(calibration))); });
}

/// A Guard checks that it was made for that guard's purifier and model.
inline Calibration load_calibration(const std::filesystem::path& file) {
  return io::naming(file, [&] {
    return detail::blaming_the_model(
        [&] { return detail::guard::read_calibration(detail::checkpoint::read_json_file(file)); });
  });
}

}  // namespace iwmf
