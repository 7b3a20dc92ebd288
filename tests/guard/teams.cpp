// Small teams: several photos of each person, a known threshold, new alarms, and a gallery.

#include <iwmf/io/gallery.hpp>
#include <iwmf/io/people.hpp>

#include "toy_guard.hpp"

namespace toy {
namespace {

namespace fs = std::filesystem;

/// Person i has 1 + i % 7 photos.
struct Team {
  std::vector<iwmf::Image<float>> photos;
  std::vector<std::string> names;

  explicit Team(std::size_t count) {
    for (std::size_t shot = 0; shot < 7; ++shot) {
      for (std::size_t person = 0; person < count; ++person) {
        if (shot <= person % 7) photos.push_back(image(person, shot)), names.push_back("p" + std::to_string(person));
      }
    }
  }

  [[nodiscard]] iwmf::Guard calibrated(const iwmf::CalibrationSettings& settings = {}) const {
    return iwmf::Guard(matcher, filter()).calibrated(photos, names, settings, {.seed = 1});
  }
};

std::string bytes_of(const fs::path& file) {
  return (std::ostringstream() << std::ifstream(file, std::ios::binary).rdbuf()).str();
}

}  // namespace

TEST_CASE("thirty people with any number of photos give a guard that works on others") {
  const Team team(30);
  const iwmf::Guard guard = team.calibrated();
  const iwmf::Calibration::Verification& found = *guard.calibration().verification;
  std::size_t genuine = 0, impostor = team.photos.size() * team.photos.size();
  for (std::size_t person = 0; person < 30; ++person) {
    const std::size_t own = 1 + person % 7;
    genuine += own > 1 ? own : 0, impostor -= own * own;
  }
  CHECK(std::reduce(found.scores.genuine.begin(), found.scores.genuine.end()) == genuine);
  CHECK(std::reduce(found.raw_scores.impostor.begin(), found.raw_scores.impostor.end()) == impostor);
  CHECK(found.genuine_rejected.high > 0.13);  // 25 people have a second photo, and can show no less

  const auto others = [](std::size_t first, std::size_t shot) {
    return iwmf::Photos(400, [=](std::size_t i) { return image(first + i, shot); });
  };
  const iwmf::ModelOutputs templates = iwmf::Guard(matcher, filter()).enrol(others(1000, 0));
  const auto accepted = [&](std::size_t first) {
    const std::vector<iwmf::Verdict> verdicts = guard.verify(others(first, 1), templates, {.seed = 2});
    return std::count_if(verdicts.begin(), verdicts.end(), [](const iwmf::Verdict& v) { return v.accepted; });
  };
  CHECK(accepted(1000) >= 388);
  CHECK(accepted(2000) <= 1);
  CHECK(guard.screen(image_of(attacked(1, 2))).suspected);
}

TEST_CASE("a misnamed photo and a second name are left out") {
  Team team(40);
  team.names[5] = "p6";
  team.photos.push_back(image(3, 9)), team.names.emplace_back("twin");
  const auto left_out = team.calibrated().calibration().left_out;
  REQUIRE(left_out.size() == 2);
  CHECK_THAT(left_out.at(5), mentions("check its name"));
  CHECK_THAT(left_out.at(team.photos.size() - 1), mentions("more than one name"));

  team.names.pop_back();
  CHECK_THROWS_WITH(team.calibrated(), mentions("one for each photo"));
  team.photos.resize(40), team.names.resize(40), team.names[5] = "p5";
  CHECK_THROWS_WITH(team.calibrated(), mentions("need a second photo"));
}

TEST_CASE("a known threshold holds for the raw score, and shrinks with the purified ones") {
  const Team team(30);
  const iwmf::Calibration::Verification found = *team.calibrated({.threshold = 0.6}).calibration().verification;
  CHECK(found.raw_score_threshold == 0.6);
  CHECK((found.score_threshold < 0.6 && found.score_threshold > 0.5));
  CHECK_THROWS_WITH(team.calibrated({.threshold = 1.1}), mentions("a cosine"));
  CHECK_THROWS_WITH(team.calibrated({.threshold = 0.05}), mentions("not a distance"));
}

TEST_CASE("new alarms come from photos without labels, and leave the scores' thresholds") {
  const auto grainy = [](std::size_t first) {
    return iwmf::Photos(100, [first](std::size_t i) {
      return iwmf::detail::guard::through_camera(iwmf::detail::guard::Camera::noise, image(first + i, 1), first + i);
    });
  };
  const auto alarms = [&](const iwmf::Guard& guarded) {
    const std::vector<iwmf::Screening> found = guarded.screen(grainy(2000), {.seed = 1});
    return std::count_if(found.begin(), found.end(), [](const iwmf::Screening& one) { return one.suspected; });
  };
  const iwmf::Guard old = guard(), refreshed = old.refreshed(grainy(1000), {}, {.seed = 1});
  CHECK((alarms(old) == 100 && alarms(refreshed) <= 3 && alarms(calibrated()) <= 3));
  CHECK(refreshed.calibration().verification->score_threshold == old.calibration().verification->score_threshold);
  CHECK(refreshed.screen(image_of(attacked(1, 2))).suspected);
  const iwmf::Photos log(40, [](std::size_t i) { return i % 4 == 0 ? image_of(attacked(i, i + 50)) : image(i, 1); });
  CHECK_THROWS_WITH(calibrated().refreshed(log), mentions("photos that you trust"));
  CHECK_THROWS_WITH(old.refreshed(people(20, 0)), mentions("needs 30 photos"));
}

TEST_CASE("a gallery names people, and comes back from its file") {
  const iwmf::Guard& guard = calibrated();
  iwmf::Gallery gallery = guard.enrol(std::vector{image(1, 0), image(2, 0), image(1, 2)}, {"Ada", "Zoë \"Z\"", "Ada"});
  const iwmf::Gallery before = gallery;
  gallery.add("Cy", guard.enrol(image(3, 0)));
  CHECK((before.size() == 2 && gallery.size() == 3 && gallery["Ada"].templates().size() == 2));
  CHECK(guard.verify(image(1, 1), gallery["Ada"], {.seed = 1}).accepted);
  CHECK(!guard.verify(image(1, 1), gallery["Cy"], {.seed = 1}).accepted);
  CHECK(guard.identify(image(9, 1), gallery, {.seed = 1}).person.empty());

  std::ofstream("team.gallery") << "readable by all";
  iwmf::save_gallery("team.gallery", gallery);
#ifndef _WIN32
  CHECK(fs::status("team.gallery").permissions() == (fs::perms::owner_read | fs::perms::owner_write));
#endif
  for (const std::string& file : {std::string("team.gallery"), fixtures + "version-1.gallery"}) {
    CHECK(guard.identify(image(2, 1), iwmf::load_gallery(file), {.seed = 1}).person == "Zoë \"Z\"");
  }

  gallery.remove("Cy");
  iwmf::save_gallery("team.gallery", gallery), iwmf::save_gallery("before.gallery", before);
  CHECK(bytes_of("team.gallery") == bytes_of("before.gallery"));
  gallery.remove("Ada"), gallery.remove("Zoë \"Z\"");
  iwmf::save_gallery("team.gallery", gallery);
  CHECK_THROWS_WITH(guard.identify(image(1, 1), iwmf::load_gallery("team.gallery")), mentions("gallery is empty"));
}

TEST_CASE("a photo that does not match its person's others is not enrolled") {
  const auto enrolling = [](const std::vector<std::size_t>& shown) {
    const iwmf::Photos photos(shown.size(), [&](std::size_t i) { return image(shown[i], i); });
    return calibrated().enrol(photos, std::vector<std::string>(shown.size(), "Ada"));
  };
  CHECK(enrolling({1, 1, 1}).templates().size() == 3);
  CHECK_THROWS_WITH(enrolling({1, 2, 1}), mentions("1 of the photos: image 1, of Ada: it does not match"));
  CHECK_THROWS_WITH(enrolling({2, 1, 1, 2, 1}), mentions("2 of the photos: image 0,") && mentions("image 3,"));
  CHECK_THROWS_WITH(enrolling({1, 2}), mentions("2 of the photos"));
}

TEST_CASE("a gallery's mistakes are named") {
  iwmf::Gallery gallery = calibrated().enrol(people(2, 0), {"Ada", "Bo"});
  CHECK_THROWS_WITH(gallery["Cy"], mentions("no one called 'Cy'"));
  CHECK_THROWS_WITH(gallery.add("\xFF", std::vector(width, 1.0F)), mentions("UTF-8"));
  CHECK_THROWS_WITH(gallery.add("Cy", std::vector(width, 0.0F)), mentions("only zeros"));
  CHECK_THROWS_WITH(gallery.add("Cy", std::vector(3, 1.0F)), mentions("3 values"));
  CHECK_THROWS_WITH(calibrated().verify(image(0, 1), gallery), mentions("gallery of 2 people"));
  const auto negative = [](const iwmf::Batch<float>& images) { return iwmf::ModelOutputs(-matcher(images)); };
  const iwmf::Gallery other = iwmf::Guard(negative, filter()).enrol(people(1, 0), {"Cy"});
  CHECK_THROWS_WITH(calibrated().identify(image(0, 1), other), mentions("another model"));
  CHECK_THROWS_WITH(gallery.add(other), mentions("another model"));
  CHECK(gallery.size() == 2);

  std::string bytes = bytes_of(fixtures + "version-1.gallery");
  const auto opening = [](const std::string& content) {
    std::ofstream("damaged.gallery", std::ios::binary) << content;
    return iwmf::load_gallery("damaged.gallery");
  };
  for (std::size_t length = 30; length < bytes.size(); length += 97)
    CHECK_THROWS_WITH(opening(bytes.substr(0, length)), mentions("cut off"));
  CHECK_THROWS_WITH(opening(bytes.replace(bytes.find("\"version\":1"), 11, "\"version\":2")), mentions("update iwmf"));
  CHECK_THROWS_WITH(iwmf::load_gallery(faces_file), mentions("not a gallery"));
}

TEST_CASE("a search finds what comparing every template finds, at any length of theirs") {
  iwmf::ModelOutputs rows = iwmf::Guard(matcher, filter()).enrol(people(600, 0));
  for (std::size_t i = 0; i < rows.size(); ++i) rows.data()[i] *= std::array{1.0F, 1e-25F, 1e25F}[i / width % 3];
  for (const std::size_t person : {300U, 301U, 599U, 700U}) {
    const std::vector<float> own = calibrated().enrol(image(person, 1));
    std::vector<double> scores;
    for (std::size_t i = 0; i < 600; ++i) scores.push_back(cosine(own, calibrated().enrol(image(i % 600, 0))));
    const iwmf::Verdict verdict = calibrated().identify(image(person, 1), rows, {.seed = 1});
    CHECK(std::abs(verdict.raw_score - *std::max_element(scores.begin(), scores.end())) < 1e-5);
  }
}

TEST_CASE("a folder for each person gives their photos and names") {
  fs::remove_all("people");
  for (const char* name : {"Bo/trip/b.PNG", "Ada/a.png", "Ada/.hidden.png", ".trash/c.png"}) {
    fs::create_directories((fs::path("people") / name).parent_path());
    iwmf::write_image(fs::path("people") / name, image(1, 0));
  }
  std::ofstream("people/Ada/Thumbs.db") << "not a picture";
  const iwmf::PeopleFolder found = iwmf::read_people("people/");
  CHECK((found.people == std::vector<std::string>{"Ada", "Bo"} && found.photos[1] == image(1, 0)));
  iwmf::write_image("people/loose.png", image(1, 0));
  CHECK_THROWS_WITH(iwmf::read_people("people"), mentions("loose.png is in no person's folder"));
  CHECK_THROWS_WITH(iwmf::read_people("absent"), mentions("absent: cannot list"));
}

}  // namespace toy
