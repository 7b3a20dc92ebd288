// From a camera frame to a name: alignment, a detector, light and noise.

#include "toy_guard.hpp"

namespace toy {
namespace {

iwmf::Landmarks landmarks_at(float scale, float left, float top) {
  return iwmf::landmarks_from(landmarks(scale, left, top)).front();
}

/// A black frame with each photo pasted at its (left, top), enlarged by its whole factor.
iwmf::Image<float> frame_with(
    const std::vector<std::tuple<iwmf::Image<float>, std::size_t, std::size_t, std::size_t>>& faces) {
  auto frame = support::flat_image({120, 160, 3}, 0);
  for (const auto& [face, factor, left, top] : faces) {
    for (std::size_t i = 0, length = side * factor; i < length * length * 3; ++i) {
      const std::size_t y = i / 3 / length, x = i / 3 % length;
      frame(top + y, left + x, i % 3) = face(y / factor, x / factor, i % 3);
    }
  }
  return frame;
}

/// It does not mind the light.
iwmf::ModelOutputs level_matcher(iwmf::Batch<float> images) {
  for (std::size_t n = 0; n < images.shape(0); ++n) {
    const auto pixels = iwmf::detail::image_values(images, n);
    const float mean = std::reduce(pixels.begin(), pixels.end()) / values;
    for (float& value : pixels) value = value / (2 * mean + 1e-6F);
  }
  return matcher(images);
}

}  // namespace

TEST_CASE("alignment undoes a shift, a turn and a scale") {
  const iwmf::Image<float> face = support::random_image({side, side, 3});
  CHECK(support::largest_difference(iwmf::align(frame_with({{face, 1, 50, 20}}), landmarks_at(1, 50, 20), side), face) <
        1e-4);

  iwmf::Image<float> turned = face;
  for (std::size_t i = 0; i < values; ++i) turned(i / 3 % side, side - 1 - i / 3 / side, i % 3) = face.data()[i];
  iwmf::Landmarks points = landmarks_at(1, 0, 0);
  for (iwmf::Point& point : points) point = {side - 1 - point.y, point.x};
  CHECK(support::largest_difference(iwmf::align(turned, points, side), face) < 1e-4);

  // Away from the border, shrinking is the antialiased resize. Outside the photo it is black.
  const iwmf::Image<float> large = support::random_image({3 * side, 3 * side, 2});
  const iwmf::Image<float> crop = iwmf::align(large, landmarks_at(3, 0, 0), side),
                           expected = iwmf::resize(large, {side, side});
  for (std::size_t i = 1; i + 1 < side; ++i)
    CHECK(std::abs(crop(i, side - 1 - i, 1) - expected(i, side - 1 - i, 1)) < 1e-4);
  CHECK(iwmf::align(large, landmarks_at(1, -10, 0), side)(5, 5, 0) == 0);
}

TEST_CASE("landmarks that are not a face's are refused") {
  const iwmf::Image<float> photo = image(0, 0);
  iwmf::Landmarks mirrored = landmarks_at(1, 0, 0), with_nan = mirrored;
  std::swap(mirrored[0], mirrored[1]), std::swap(mirrored[3], mirrored[4]);
  with_nan[2].x = std::nanf("");
  for (const iwmf::Landmarks& wrong : {mirrored, with_nan, landmarks_at(1.0F / side, 0, 0), iwmf::Landmarks{}}) {
    CHECK_THROWS_WITH(iwmf::align(photo, wrong), mentions("not a face's"));
  }
  CHECK_THROWS_WITH(iwmf::align(photo, landmarks_at(1000, 0, 0)), mentions("far outside"));
  CHECK_THROWS_WITH(iwmf::align(photo, landmarks_at(1, 0, 0), 0), mentions("from 1 to 4096"));
}

TEST_CASE("a guard aligns the largest face, and purifies after that") {
  std::vector<iwmf::Landmarks> found{landmarks_at(1, 100, 70)};
  const iwmf::Guard guarded = calibrated().detector([&](const iwmf::Image<float>& /*frame*/) { return found; });
  const iwmf::Image<float> frame = frame_with({{image(500, 1), 1, 100, 70}, {image(501, 1), 2, 10, 10}});
  const iwmf::Gallery gallery = calibrated().enrol(std::vector{image(500, 0), image(501, 0)}, {"Ada", "Bo"});
  const iwmf::Verdict verdict = guarded.identify(frame, gallery, {.seed = 1});
  CHECK(verdict.person == "Ada");
  CHECK(std::abs(verdict.score - calibrated().identify(image(500, 1), gallery, {.seed = 1}).score) < 1e-4);
  CHECK(support::largest_difference(guarded.enrol(frame), calibrated().enrol(image(500, 1))) < 1e-3);

  found.push_back(landmarks_at(2, 10, 10));
  CHECK(guarded.identify(frame, gallery, {.seed = 1}).person == "Bo");
  CHECK_THROWS_WITH(guarded.enrol(frame), mentions("several faces"));

  found.clear();
  const iwmf::Verdict none = guarded.identify(image(500, 0), gallery);  // which would match, were it not asked
  CHECK((none.retake && !none.accepted && !none.suspected && none.person.empty()));
  CHECK(none.retake_reason == "no face was found");
  CHECK_THROWS_WITH(guarded.enrol(frame), mentions("no face"));
}

TEST_CASE("a calibration leaves out a photo without a face") {
  const auto detector = [](const iwmf::Image<float>& photo) {
    return std::vector(photo == image(7, 1) ? 0 : 1, landmarks_at(1, 0, 0));
  };
  const iwmf::Guard made = iwmf::Guard({matcher, iwmf::Size{side, side}}, filter())
                               .detector(detector)
                               .calibrated(people(40, 0), people(40, 1), {}, {.seed = 1});
  CHECK(made.calibration().left_out == std::map<std::size_t, std::string>{{7, "no face was found"}});
}

TEST_CASE("a dim photo is brightened for the purifier, unless the model minds the light") {
  CHECK(calibrated().calibration().verification->exposure == 0);
  std::vector<iwmf::Batch<float>> seen;
  const auto model = [&](const iwmf::Batch<float>& images) { return level_matcher(seen.emplace_back(images)); };
  const iwmf::Guard guarded = iwmf::Guard(model, filter()).calibrated(people(40, 0), people(40, 1), {}, {.seed = 1});
  const iwmf::Image<float> bright = image(500, 1), dim = bright / 3;
  const std::vector<float> owner = guarded.enrol(image(500, 0));
  CHECK(guarded.verify(dim, owner, {.seed = 1}).accepted);
  std::vector<float> sorted(dim.begin(), dim.end());
  std::sort(sorted.begin(), sorted.end());
  const iwmf::Image<float> brightened = dim * (0.6F / sorted[9 * values / 10]);
  CHECK((support::image_of(seen.back(), 0) == dim));
  CHECK(support::largest_difference(support::image_of(seen.back(), 1), filter()(brightened, {.seed = 1})) < 1e-5);
  CHECK(guarded.screen(dim, filter()(dim), {.seed = 1}).agreement == guarded.screen(dim, {.seed = 1}).agreement);

  CHECK(guarded.verify(bright, owner, {.seed = 1}).accepted);
  CHECK((support::image_of(seen.back(), 1) == filter()(bright, {.seed = 1})));
}

TEST_CASE("neither a sensor's noise nor smooth colour is blotchy") {
  using iwmf::detail::guard::blotches;
  constexpr iwmf::Size size{96, 96};
  const iwmf::Image<float> white = support::random_image({96, 96, 3});
  iwmf::Image<float> blocks = white, smooth = white;
  for (std::size_t i = 0; i < white.size(); ++i) blocks.data()[i] = white(i / 3 / 96 / 2, i / 3 % 96 / 2, i % 3);
  smooth = iwmf::resize(iwmf::resize(white, {8, 8}), size);
  CHECK(blotches(blocks.storage(), size) > 0.05);
  CHECK(blotches(white.storage(), size) < 0.01);
  CHECK(blotches(smooth.storage(), size) < 0.001);
}

TEST_CASE("blotches ask for a higher score, and raise no alarm") {
  iwmf::Calibration edited = calibrated().calibration();
  const iwmf::Image<float> presented = image(500, 1);
  const std::vector<float> owner = calibrated().enrol(image(500, 0));
  const double margin = calibrated().verify(presented, owner, {.seed = 1}).score - edited.verification->score_threshold;
  const double found = iwmf::detail::guard::blotches(presented.storage(), {side, side});
  for (const double share : {0.99, 1.01}) {
    edited.verification->blotches = {found / 2, share * margin / (found / 2)};
    const iwmf::Verdict verdict = iwmf::Guard(matcher, filter(), edited).verify(presented, owner, {.seed = 1});
    CHECK((verdict.accepted == (share < 1) && !verdict.suspected));
  }
}

}  // namespace toy
