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

TEST_CASE("a model may take bytes or 8-bit units, name its channels, or run only one image") {
  const iwmf::Batch<float> images = support::random_batch(3, {side, side, 3});
  const iwmf::OnnxModelOptions units{.mean = {127.5, 127.5, 127.5}, .std = {127.5, 127.5, 127.5}, .scale = 255};
  const iwmf::OnnxModel one(fixtures + "one_image.onnx", units);
  for (int call = 0; call < 2; ++call) CHECK(support::largest_difference(one(images), matcher(images)) < 1e-5);
  CHECK_THROWS_WITH(iwmf::OnnxModel(fixtures + "matcher.onnx", {units.mean, units.std}), mentions("set scale to 255"));

  iwmf::Batch<float> bytes = images;  // as the matcher must get them, to see what the file does
  for (float& value : bytes.storage()) value = (std::round(255 * value) + 1) / 2;
  CHECK(support::largest_difference(iwmf::OnnxModel(fixtures + "bytes.onnx")(images), matcher(bytes)) < 1e-3);
}

TEST_CASE("what cannot be a guard's model is refused") {
  CHECK_THROWS_WITH(iwmf::OnnxModel(IWMF_TEST_DATA "/onnx/any_size.onnx"), mentions("one batch of colour images"));
  CHECK_THROWS_WITH(iwmf::OnnxModel(fixtures + "matcher.onnx", {.std = {1, 0, 1}}), mentions("std must be"));
}

}  // namespace toy
