#include <guard/toy_guard.hpp>
#include <iwmf/io/guarded_onnx.hpp>

namespace toy {

TEST_CASE("a guard's model in ONNX equals its formula, in any layout, order and batch") {
  iwmf::OnnxModelOptions options{.mean = {0.5, 0.5, 0.5}, .std = {0.5, 0.5, 0.5}};
  const iwmf::OnnxModel plain(fixtures + "matcher.onnx", options);
  options.bgr = true;
  const iwmf::OnnxModel fixed(fixtures + "three_in_bgr.onnx", options);
  CHECK((!plain.size() && fixed.size() == iwmf::Size{side, side}));

  const iwmf::Batch<float> images = support::random_batch(4, {side, side, 3});
  for (const iwmf::OnnxModel& model : {plain, fixed}) {
    CHECK(support::largest_difference(model(images), matcher(images)) < 1e-5);
    CHECK_NOTHROW(guard(faces_file, model));
  }
  CHECK(iwmf::Guard(fixed, filter()).enrol(support::random_image({50, 60, 1})).size() == width);
  CHECK_THROWS_WITH(fixed(support::random_batch(1, {8, 8, 3})), mentions("takes images of 32 x 32"));

  // The mean and std are in RGB order, whatever the model's.
  options.mean[0] = 0.25;
  iwmf::Batch<float> redder = images;
  for (std::size_t i = 0; i < redder.size(); i += 3) redder.data()[i] += 0.25F;
  CHECK(support::largest_difference(iwmf::OnnxModel(fixtures + "three_in_bgr.onnx", options)(images), matcher(redder)) <
        1e-5);
}

TEST_CASE("what cannot be a guard's model is refused") {
  CHECK_THROWS_WITH(iwmf::OnnxModel(IWMF_TEST_DATA "/onnx/any_size.onnx"), mentions("one batch of colour images"));
  CHECK_THROWS_WITH(iwmf::OnnxModel(fixtures + "matcher.onnx", {.std = {1, 0, 1}}), mentions("std must be"));
}

}  // namespace toy
