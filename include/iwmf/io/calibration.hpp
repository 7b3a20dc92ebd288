#pragma once
// A guard's calibration as JSON. Adds nlohmann/json to what the library needs.

#include <iwmf/guard/calibration.hpp>
#include <iwmf/io/checkpoint/json.hpp>
#include <iwmf/io/files/names.hpp>
#include <iwmf/io/files/whole_file.hpp>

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

/// A value of a stored calibration, which knows its name for messages.
class Stored {
 public:
  explicit Stored(const checkpoint::Json& value, std::string name = {}) : value_(value), name_(std::move(name)) {}

  Stored operator[](const std::string& key) const {
    const std::string name = name_.empty() ? key : name_ + '.' + key;
    if (!value_.contains(key)) fail("the calibration has no ", checkpoint::excerpt(name), ": calibrate again");
    return Stored(value_.at(key), name);
  }

  [[nodiscard]] bool is_null() const { return value_.is_null(); }
  [[nodiscard]] double number() const { return checkpoint::to_number(name_, value_); }
  [[nodiscard]] std::size_t count() const { return checkpoint::to_count(name_, value_); }
  [[nodiscard]] Rate rate() const {
    return {(*this)["value"].number(), (*this)["low"].number(), (*this)["high"].number()};
  }

  [[nodiscard]] std::string text() const {
    if (!value_.is_string()) checkpoint::refuse_value(name_, value_, "a string");
    return io::printable(value_.get<std::string>());  // messages quote it
  }

  [[nodiscard]] OutputKind output_kind() const {
    const auto names = choice_names(OutputKind());
    const auto found = std::find(names.begin(), names.end(), text());
    if (found == names.end()) checkpoint::refuse_value(name_, value_, "embeddings, logits or probabilities");
    return static_cast<OutputKind>(found - names.begin());
  }

  [[nodiscard]] std::map<std::string, std::string> texts() const {
    if (!value_.is_object()) checkpoint::refuse_value(name_, value_, "an object");
    std::map<std::string, std::string> all;
    for (auto item = value_.begin(); item != value_.end(); ++item) all[item.key()] = (*this)[item.key()].text();
    return all;
  }

  [[nodiscard]] std::vector<Stored> items() const {
    if (!value_.is_array()) checkpoint::refuse_value(name_, value_, "a list");
    std::vector<Stored> all;
    for (const checkpoint::Json& item : value_) all.emplace_back(item, name_);
    return all;
  }

  [[nodiscard]] std::vector<float> floats() const {
    std::vector<float> all;
    for (const Stored& item : items()) {
      const double number = item.number();
      if (std::abs(number) > std::numeric_limits<float>::max())
        checkpoint::refuse_value(name_, item.value_, "a float32");
      all.push_back(static_cast<float>(number));
    }
    return all;
  }

 private:
  const checkpoint::Json& value_;
  std::string name_;
};

inline Calibration::Verification read_verification(const Stored& pairs, std::size_t version) {
  Calibration::Verification found{pairs["score_threshold"].number(), pairs["raw_score_threshold"].number(),
                                  pairs["false_accepts"].rate(), pairs["genuine_rejected"].rate()};
  if (version < 2) return found;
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
  const Stored stored(json);
  const std::size_t version = stored["version"].count();
  if (version < 1 || version > calibration_version) {
    fail("the calibration is of version ", version, ", but this library reads up to version ", calibration_version,
         ": update iwmf, or calibrate again");
  }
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
                            {"hardened", nullptr}};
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
