#include <guard/toy_faces.hpp>
#include <nlohmann/json.hpp>

#include "handles.hpp"

namespace guarding {
namespace {

using Guard = std::shared_ptr<iwmf_guard>;
using Image = std::shared_ptr<iwmf_image>;

enum class Fault { none, status, silence };

int toy_model(void* data, const float* images, size_t count, size_t /*height*/, size_t /*width*/, float* outputs) {
  const Fault fault = data == nullptr ? Fault::none : *static_cast<const Fault*>(data);
  toy::embed(images, fault == Fault::silence ? count - 1 : count, outputs);
  return fault == Fault::status ? 7 : 0;
}

Guard open_guard(const char* calibration, Fault* fault = nullptr) {
  iwmf_guard* guard = nullptr;
  const handles::Purifier purifier = handles::create("iwmf", nullptr, nullptr, 0, "paper");
  REQUIRE(iwmf_guard_create(toy_model, fault, toy::width, purifier.get(), calibration, &guard) == IWMF_OK);
  return {guard, iwmf_guard_destroy};
}

Image image_of(const toy::Bytes& bytes) {
  iwmf_image* image = nullptr;
  REQUIRE(iwmf_image_from_bytes(bytes.data(), toy::side, toy::side, IWMF_RGB, 0, &image) == IWMF_OK);
  return {image, iwmf_image_destroy};
}

std::vector<float> gallery_of(const Guard& guard, std::size_t people) {
  std::vector<float> gallery(people * toy::width);
  for (std::size_t i = 0; i < people; ++i) {
    REQUIRE(iwmf_guard_enrol(guard.get(), image_of(toy::photo(i, 0)).get(), &gallery[i * toy::width]) == IWMF_OK);
  }
  return gallery;
}

}  // namespace

TEST_CASE("C verifies and identifies with a calibration from Python") {
  const Guard guard = open_guard(toy::faces_file.c_str());
  const std::vector<float> gallery = gallery_of(guard, 3);
  const handles::Options options = handles::seeded(1);

  const toy::Bytes rgb = toy::photo(2, 1);
  std::vector<float> bgr(rgb.size());
  for (std::size_t i = 0; i < rgb.size(); ++i) bgr[i] = static_cast<float>(rgb[i + 2 - 2 * (i % 3)]) / 255;
  iwmf_image* made = nullptr;
  REQUIRE(iwmf_image_from_floats(bgr.data(), toy::side, toy::side, IWMF_BGR, 0, &made) == IWMF_OK);
  const Image genuine(made, iwmf_image_destroy);
  int accepted = 0;
  size_t match = 0;
  CHECK(iwmf_guard_identify(guard.get(), made, gallery.data(), 3, options.get(), &accepted, &match, nullptr) ==
        IWMF_OK);
  CHECK((accepted == 1 && match == 2));

  iwmf_details* details = nullptr;
  REQUIRE(iwmf_guard_verify(guard.get(), image_of(toy::attacked(1, 0)).get(), gallery.data(), options.get(), &accepted,
                            &details) == IWMF_OK);
  const auto number = [&](const char* name) {
    double value = -9;
    return iwmf_details_number(details, name, &value), value;
  };
  CHECK((accepted == 0 && number("suspected") == 1 && number("raw_score") > 0.99 && number("score_passed") == 0));
  CHECK(number("raw_label") == -9);
  const char* reason = nullptr;
  REQUIRE(iwmf_details_reason(details, &reason) == IWMF_OK);
  CHECK_THAT(reason, mentions("disagree") && mentions("does not match"));
  iwmf_details_destroy(details);
}

TEST_CASE("C calibrates with a hardened copy, and needs it from then on") {
  const iwmf_model copy = [](void*, const float* images, size_t count, size_t, size_t, float* outputs) {
    return toy::embed_robustly(images, count, outputs), 0;
  };
  const auto hardened = [&](const Guard& plain) {
    iwmf_guard* made = nullptr;
    REQUIRE(iwmf_guard_hardened(plain.get(), copy, nullptr, &made) == IWMF_OK);
    return Guard(made, iwmf_guard_destroy);
  };
  std::vector<Image> owned;
  std::vector<iwmf_image*> photos;
  for (std::size_t i = 0; i < 400; ++i)
    photos.push_back(owned.emplace_back(image_of(toy::photo(i % 200, i / 200))).get());
  iwmf_guard* made = nullptr;
  REQUIRE(iwmf_guard_calibrated(hardened(open_guard(nullptr)).get(), photos.data(), &photos[200], 200,
                                "false_rejects=0.1", handles::seeded(1).get(), &made) == IWMF_OK);
  REQUIRE(iwmf_guard_save_calibration(Guard(made, iwmf_guard_destroy).get(), "hardened.json") == IWMF_OK);

  const Guard without = open_guard("hardened.json"), guard = hardened(without);
  const std::vector<float> enrolled = gallery_of(guard, 1);
  const Image presented = image_of(toy::attacked(1, 0));
  int accepted = 1;
  iwmf_details* details = nullptr;
  CHECK(iwmf_guard_verify(without.get(), presented.get(), enrolled.data(), nullptr, &accepted, nullptr) ==
        IWMF_BAD_MODEL);
  REQUIRE(iwmf_guard_verify(guard.get(), presented.get(), enrolled.data(), nullptr, &accepted, &details) == IWMF_OK);
  double score = 1;
  CHECK((iwmf_details_number(details, "hardened_score", &score) == IWMF_OK && std::abs(score) < 0.5 && accepted == 0));
  iwmf_details_destroy(details);
}

TEST_CASE("C calibrates, saves, classifies and screens") {
  const Guard plain = open_guard(nullptr);
  std::vector<Image> owned;
  std::vector<iwmf_image*> photos;
  for (std::size_t i = 0; i < 40; ++i) photos.push_back(owned.emplace_back(image_of(toy::photo(i % 20, i / 20))).get());
  const handles::Options options = handles::seeded(1);
  iwmf_guard* made = nullptr;
  const auto calibrate = [&](iwmf_image* const* genuine, const char* settings) {
    return iwmf_guard_calibrated(plain.get(), photos.data(), genuine, 20, settings, options.get(), &made);
  };
  CHECK(calibrate(nullptr, nullptr) == IWMF_BAD_INPUT);
  CHECK_THAT(iwmf_last_error(), mentions("needs 99 photos"));
  for (const char* wrong :
       {"false_accepts=0.1", "false_alarms=5%", "size=32", "size=32,32", "embeddings=yes", "sigma=1"}) {
    CHECK((calibrate(nullptr, wrong) == IWMF_BAD_SETTING && made == nullptr));
  }

  REQUIRE(calibrate(&photos[20], "false_accepts=0.05 false_alarms=0.05 noise_test=false size=32x32") == IWMF_OK);
  const char* text = nullptr;
  REQUIRE(iwmf_guard_calibration(made, &text) == IWMF_OK);
  const auto json = nlohmann::json::parse(text);
  CHECK((json["photos"] == 40 && json["noise_threshold"].is_null() && json["verification"].is_object()));
  iwmf_guard_destroy(made);
  CHECK(iwmf_guard_calibration(plain.get(), &text) == IWMF_BAD_SETTING);

  REQUIRE(calibrate(nullptr, "false_alarms=0.05") == IWMF_OK);
  CHECK(iwmf_guard_save_calibration(made, "classes.json") == IWMF_OK);
  iwmf_guard_destroy(made);
  const Guard guard = open_guard("classes.json");
  size_t label = 0, attacked_label = 0;
  int suspected = 1;
  CHECK(iwmf_guard_classify(guard.get(), photos[0], options.get(), &label, &suspected, nullptr) == IWMF_OK);
  CHECK(suspected == 0);
  const std::vector<float> scores = gallery_of(guard, 1);
  CHECK(scores.at(label) > *std::max_element(scores.begin(), scores.end()) - 0.15F);
  const Image attack = image_of(toy::attacked(0, 1));
  CHECK(iwmf_guard_classify(guard.get(), attack.get(), options.get(), &attacked_label, &suspected, nullptr) == IWMF_OK);
  CHECK(suspected == 1);
  CHECK((iwmf_guard_screen(guard.get(), photos[0], options.get(), &suspected, nullptr) == IWMF_OK && suspected == 0));
}

TEST_CASE("C goes from frames of a team to a name") {
  const iwmf_detector detector = [](void* data, const float*, size_t, size_t, float* landmarks, size_t, size_t* count) {
    std::copy_n(toy::landmarks(1, 0, 0).data(), 10, landmarks);
    *count = *static_cast<const std::size_t*>(data);
    return 0;
  };
  std::vector<Image> owned;
  std::vector<iwmf_image*> photos;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < 60; ++i) {
    photos.push_back(owned.emplace_back(image_of(toy::photo(i / 2, i % 2))).get());
    names.push_back("p" + std::to_string(i / 2));
  }
  std::vector<const char*> people(60);
  std::transform(names.begin(), names.end(), people.begin(), [](const std::string& name) { return name.c_str(); });
  const handles::Options options = handles::seeded(1);
  std::size_t faces = 1;
  iwmf_guard* made = nullptr;
  REQUIRE(iwmf_guard_detector(open_guard(nullptr).get(), detector, &faces, &made) == IWMF_OK);
  Guard guard(made, iwmf_guard_destroy);
  REQUIRE(iwmf_guard_calibrated_people(guard.get(), photos.data(), people.data(), 60, "size=32x32 threshold=0.6",
                                       options.get(), &made) == IWMF_OK);
  guard.reset(made, iwmf_guard_destroy);
  REQUIRE(iwmf_guard_refreshed(guard.get(), photos.data(), 60, "cameras=false", options.get(), &made) == IWMF_OK);
  guard.reset(made, iwmf_guard_destroy);

  iwmf_gallery* gallery = nullptr;
  REQUIRE(iwmf_guard_enrol_people(guard.get(), &photos[2], &people[2], 4, &gallery) == IWMF_OK);
  CHECK(iwmf_gallery_add(gallery, "Ada", gallery_of(guard, 1).data()) == IWMF_OK);
  CHECK(iwmf_gallery_remove(gallery, "p1") == IWMF_OK);
  CHECK(iwmf_gallery_remove(gallery, "p1") == IWMF_BAD_INPUT);
  CHECK(iwmf_gallery_save(gallery, "c.gallery") == IWMF_OK);
  iwmf_gallery_destroy(gallery);
  REQUIRE(iwmf_gallery_load("c.gallery", &gallery) == IWMF_OK);
  const char* person = nullptr;
  CHECK((iwmf_gallery_person(gallery, 1, &person) == IWMF_OK && person == std::string("p2")));
  int accepted = 0;
  CHECK(iwmf_guard_verify_person(guard.get(), photos[1], gallery, "p2", options.get(), &accepted, nullptr) == IWMF_OK);
  CHECK(accepted == 0);
  const auto identify = [&] {
    return iwmf_guard_identify_person(guard.get(), photos[1], gallery, options.get(), &accepted, &person, nullptr);
  };
  CHECK((identify() == IWMF_OK && accepted == 1 && person == std::string("Ada")));
  faces = 0;
  CHECK((identify() == IWMF_OK && accepted == 0 && person == nullptr));
  faces = 1000;
  CHECK(identify() == IWMF_BAD_MODEL);
  iwmf_gallery_destroy(gallery);

  std::vector<float> crop(toy::values);
  CHECK(iwmf_align(photos[0], toy::landmarks(1, -8, 0).data(), toy::side, crop.data()) == IWMF_OK);
  CHECK(std::lround(255 * crop[24]) == toy::photo(0, 0)[0]);
}

TEST_CASE("a C guard that fails says no") {
  Fault fault = Fault::none;
  const Guard guard = open_guard(toy::faces_file.c_str(), &fault);
  const std::vector<float> owner = gallery_of(guard, 1);
  const Image genuine = image_of(toy::photo(0, 1));
  const auto refusal = [&](const iwmf_guard* asked, const iwmf_image* image) {
    int accepted = 1, suspected = 0;
    const iwmf_status status = iwmf_guard_verify(asked, image, owner.data(), nullptr, &accepted, nullptr);
    CHECK(iwmf_guard_screen(asked, image, nullptr, &suspected, nullptr) == status);
    CHECK((accepted == 0 && suspected == 1));
    return status;
  };
  CHECK(refusal(nullptr, genuine.get()) == IWMF_BAD_INPUT);
  CHECK(refusal(guard.get(), nullptr) == IWMF_BAD_INPUT);
  CHECK(refusal(open_guard(nullptr).get(), genuine.get()) == IWMF_BAD_SETTING);
  fault = Fault::silence;
  CHECK(refusal(guard.get(), genuine.get()) == IWMF_BAD_MODEL);
  fault = Fault::status;
  CHECK(refusal(guard.get(), genuine.get()) == IWMF_BAD_MODEL);
  CHECK_THAT(iwmf_last_error(), mentions("returned 7"));

  iwmf_guard* other = nullptr;
  const handles::Purifier weaker = handles::create("iwmf", "lambda=0.1", nullptr, 0, "paper");
  CHECK(iwmf_guard_create(toy_model, nullptr, toy::width, weaker.get(), toy::faces_file.c_str(), &other) ==
        IWMF_BAD_MODEL);
  CHECK_THAT(iwmf_last_error(), mentions("lambda = 0.4, not 0.1"));
}

TEST_CASE("a blank photo is not enrolled, and gets a retake") {
  const Guard guard = open_guard(toy::faces_file.c_str());
  const Image blank = image_of(toy::Bytes(toy::values, 20));
  std::vector<float> enrolled(toy::width, -1);  // which a dark photo matches exactly
  CHECK(iwmf_guard_enrol(guard.get(), blank.get(), enrolled.data()) == IWMF_BAD_INPUT);
  int accepted = 1;
  double retake = 0;
  iwmf_details* details = nullptr;
  REQUIRE(iwmf_guard_verify(guard.get(), blank.get(), enrolled.data(), nullptr, &accepted, &details) == IWMF_OK);
  CHECK(iwmf_details_number(details, "retake", &retake) == IWMF_OK);
  CHECK((accepted == 0 && retake == 1));
  iwmf_details_destroy(details);
}

}  // namespace guarding
