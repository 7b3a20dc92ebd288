#include <iwmf/iwmf.hpp>

#include "toy_guard.hpp"

namespace toy {
namespace {

using Json = nlohmann::json;

Json stored_json(const std::string& file = faces_file) { return Json::parse(std::ifstream(file)); }

/// The matcher, after `change` to each pixel.
template <class Change>
iwmf::GuardedModel behind(Change change) {
  return [change](iwmf::Batch<float> images) {
    for (std::size_t i = 0; i < images.size(); i += 3) change(images.data() + i);
    return matcher(images);
  };
}

}  // namespace

TEST_CASE("a calibration of version 1 opens") {
  const iwmf::Calibration stored = guard().calibration();
  CHECK((stored.width == width && stored.size == iwmf::Size{side, side} && stored.photos == 400));
  CHECK((stored.method == "iwmf" && stored.settings.at("lambda") == "0.4"));
  CHECK(stored.agreement_threshold == stored_json()["agreement_threshold"]);
  CHECK(guard(classes_file).calibration().outputs == iwmf::OutputKind::logits);

  // What a file of version 1 lacks is assumed.
  CHECK(guard().verify(image(500, 1), guard().enrol(image(500, 0)), {.seed = 1}).accepted);
  CHECK(guard().screen(support::flat_image({side, side, 3}, 0.2)).retake);
  CHECK(guard().screen(iwmf::resize(image(500, 1), {48, 64})).retake);
  CHECK(stored.verification->tail->scale > calibrated().calibration().verification->tail->scale);
}

TEST_CASE("a calibration from before the students gives the verdict that 0.1.0 gave") {
  const iwmf::Calibration stored = iwmf::load_calibration(fixtures + "version-1-builtin.json");
  const auto purify = iwmf::make_method({}, iwmf::builtin_network());
  const iwmf::Image<float> photo = image(500, 1);
  for (const iwmf::Guard& old :
       {iwmf::Guard(matcher, purify, stored), iwmf::Guard(matcher, iwmf::IwmfDiff(iwmf::builtin_network()), stored)}) {
    const iwmf::Verdict verdict = old.verify(photo, old.enrol(image(500, 0)), {.seed = 1});
    CHECK((old.sets_students_aside() && verdict.accepted));
    CHECK(std::abs(verdict.score - 0.9235118) < 1e-4);
    CHECK(std::abs(verdict.agreement - 0.9748289) < 1e-4);
    CHECK(old.screen(photo, purify.purifier(photo), {.seed = 1}).agreement == verdict.agreement);
  }

  const iwmf::Guard renewed =
      iwmf::Guard(matcher, purify, stored).calibrated(people(30, 0), people(30, 1), {.cameras = false});
  CHECK_FALSE(
      (renewed.sets_students_aside() || iwmf::Guard(matcher, purify, renewed.calibration()).sets_students_aside()));
  const iwmf::IwmfDiff teacher(iwmf::builtin_network(), {.distilled = false});
  CHECK_THROWS_WITH(iwmf::Guard(matcher, teacher, renewed.calibration()), mentions("other weights or settings"));
  CHECK_THROWS_WITH(
      iwmf::Guard(matcher, iwmf::IwmfDiff(iwmf::builtin_network(), iwmf::IwmfDiffSettings::fast()), stored),
      mentions("other weights or settings"));
}

TEST_CASE("C++ makes the calibration that Python made") {
  iwmf::Calibration made = calibrated().calibration();
  const iwmf::Calibration stored = iwmf::load_calibration(fixtures + "version-2-faces.json");
  made.method = stored.method;
  made.settings = stored.settings;
  const Json ours = Json::parse(iwmf::calibration_to_json(made)).flatten();
  const Json theirs = Json::parse(iwmf::calibration_to_json(stored)).flatten();
  CHECK(ours.size() == theirs.size());
  for (auto item = theirs.begin(); item != theirs.end(); ++item) {
    CAPTURE(item.key());
    const Json& own = ours.at(item.key());
    CHECK((own.is_number() ? std::abs(own.get<double>() - item->get<double>()) < 1e-5 : own == *item));
  }
}

TEST_CASE("a calibration comes back from its file to the last bit") {
  iwmf::Calibration calibration = GENERATE(iwmf::load_calibration(faces_file), calibrated().calibration());
  calibration.left_out = {{7, "a \"reason\""}};
  const std::string text = iwmf::calibration_to_json(calibration);
  iwmf::save_calibration("saved.json", iwmf::calibration_from_json(text));
  CHECK(iwmf::calibration_to_json(iwmf::load_calibration("saved.json")) == text);
  CHECK(iwmf::calibration_to_json(iwmf::calibration_from_json("\xEF\xBB\xBF" + text)) == text);
  CHECK_THROWS_WITH(iwmf::load_calibration("absent.json"), mentions("absent.json: cannot open"));
}

TEST_CASE("rounding and an embedding's length are tolerated, but another model or purifier is noticed") {
  CHECK_NOTHROW(guard(faces_file, behind([](float* pixel) { pixel[1] *= 1.001F; })));
  CHECK_NOTHROW(
      guard(faces_file, behind([](float* pixel) { std::for_each_n(pixel, 3, [](float& x) { x = 3 * x - 1; }); })));
  for (const std::string& file : {faces_file, classes_file}) {
    CHECK_THROWS_WITH(guard(file, behind([](float* pixel) { std::swap(pixel[0], pixel[2]); })),
                      mentions("channel order"));
    CHECK_THROWS_WITH(guard(file, behind([](float* pixel) { pixel[0] -= 0.015F; })), mentions("calibrate again"));
  }

  const iwmf::Calibration stored = iwmf::load_calibration(faces_file);
  iwmf::IwmfSettings settings = iwmf::IwmfSettings::paper();
  settings.lambda = 0.38;
  CHECK_THROWS_WITH(iwmf::Guard(matcher, iwmf::Iwmf(settings), stored), mentions("a purifier with other"));
  iwmf::Calibration elsewhere = stored;
  for (float& value : elsewhere.purifier_probe) value += 1e-3F;
  CHECK_NOTHROW(iwmf::Guard(matcher, filter(), elsewhere));

  iwmf::Method<float> method{filter(), "iwmf", {{"iwmf", {{"lambda", 0.4}, {"newer", 1}}}}};
  CHECK_NOTHROW(iwmf::Guard(matcher, method, stored));
  method.stages[0].settings[0].value = 0.4001;
  CHECK_THROWS_WITH(iwmf::Guard(matcher, method, stored), mentions("with lambda = 0.4, not 0.4001"));
  method.name = "ddim";
  CHECK_THROWS_WITH(iwmf::Guard(matcher, method, stored), mentions("for the method iwmf, not ddim"));
}

TEST_CASE("a damaged calibration is refused") {
  const auto open = [](const Json& json) {
    return iwmf::Guard(matcher, filter(), iwmf::calibration_from_json(json.dump()));
  };
  const std::vector<std::tuple<const char*, Json, std::string>> faults{
      {"/format", "other", "not a guard's calibration"},
      {"/version", 3, "update iwmf"},
      {"/agreement_threshold", nullptr, "agreement_threshold is null"},
      {"/agreement_threshold", -2, "between -1 and 1"},
      {"/noise_threshold", "NaN", "a number"},
      {"/verification", Json::object(), "no verification.score_threshold"},
      {"/verification/tail/scale", -1, "the tail's scale"},
      {"/verification/usability/most_likeness", 2, "most_likeness"},
      {"/verification/usability/crowds/1", Json::array({1}), "crowds must be 48 values"},
      {"/verification/exposure", 2, "exposure"},
      {"/verification/blotches/penalty", -1, "penalty"},
      {"/model", 3, "no model.outputs"},
      {"/model/outputs", "logits", "must be of embeddings"},
      {"/model/size/width", 100'000, "from 1 to 4096"},
      {"/model/width", 0, "at least 2"},
      {"/model/width", 47, "calibrate again"},
      {"/model/probe", Json::array(), "calibrate again"},
      {"/model/probe/3", 1e300, "a float32"},
      {"/purifier/probe", Json::array(), "calibrate again"},
      {"/purifier/settings/lambda", 0.4, "a string"}};
  for (const auto& [place, value, cause] : faults) {
    Json json = stored_json(fixtures + "version-2-faces.json");
    json[Json::json_pointer(place)] = value;
    CHECK_THROWS_WITH(open(json), mentions(cause));
  }
  CHECK_THROWS_WITH(iwmf::calibration_from_json(stored_json().dump().substr(0, 900)), mentions("not valid"));
  iwmf::Calibration edited = iwmf::load_calibration(faces_file);
  edited.verification->score_threshold = std::nan("");
  CHECK_THROWS_WITH(iwmf::Guard(matcher, filter(), edited), mentions("score_threshold"));
}

}  // namespace toy
