// Files, and the folders that the release stored.

#include <iwmf/io/checkpoint.hpp>
#include <iwmf/io/eigenfaces.hpp>
#include <iwmf/io/image.hpp>
#include <iwmf/io/npy.hpp>
#include <random>

#include "checks.hpp"

namespace released {

struct TemporaryFolder {
  std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("iwmf-" + std::to_string(std::random_device()()));
  TemporaryFolder() { std::filesystem::create_directory(path); }
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }
};

TEST_CASE("pictures and arrays") {
  const TemporaryFolder folder;
  const iwmf::Image<float> face = iwmf::read_image(stored("face.png"));
  check_as_released("face.png", face);
  CHECK_THROWS_AS(iwmf::read_image(stored("face.png"), {.max_pixels = 1}), iwmf::Error);
  static_assert(requires(std::span<const std::uint8_t> bytes) {
    iwmf::decode_image(bytes);
    iwmf::decode_image(bytes, {.max_pixels = 1});
  });
  for (const char* name : {"a.png", "a.bmp", "a.ppm"}) {
    iwmf::write_image(folder.path / name, face);
    CHECK(largest_difference(iwmf::read_image(folder.path / name), face) == 0);
  }
  iwmf::write_npy(folder.path / "a.npy", face);
  CHECK(largest_difference(iwmf::read_npy(folder.path / "a.npy"), face) == 0);
  using enum iwmf::NpyLayout;
  CHECK(largest_difference(iwmf::read_npy<double>(folder.path / "a.npy", {.layout = hwc}), face) == 0);
  static_assert(iwmf::NpyOptions{}.layout == automatic && hw != nhw && chw != nchw && nhwc != hwc);
}

TEST_CASE("a stored U-Net") {
  for (const iwmf::Unet& network :
       {iwmf::load_unet(stored("unet")), iwmf::load_unet(stored("unet"), {.any_size = true})}) {
    CHECK((network.schedule().size() == 1000 && network.info().channels == 3));
    iwmf::Context context;
    iwmf::Prediction<float> prediction;
    network.predict(pictures(), 50, prediction, context);
    check_as_released("unet", prediction.noise);
  }
}

TEST_CASE("a stored patch network") {
  const iwmf::OneShot purify(iwmf::load_unet(stored("patch")), iwmf::OneShotSettings::paper());
  const auto purified =
      purify.batch(iwmf::read_npy(stored("face.npy")), {.seed = 7, .image_ids = {iwmf::image_id("face.npy", 0)}});
  CHECK(largest_difference(purified, iwmf::read_npy(stored("patch.npy"))) < 1e-3);
}

TEST_CASE("stored eigenfaces") {
  const TemporaryFolder folder;
  const iwmf::Eigenfaces<> faces = iwmf::load_eigenfaces(stored("eigenfaces"));
  CHECK((faces.count() == 4 && faces.shape() == iwmf::Shape{8, 8, 3}));
  const std::vector<float> coefficients = faces.coefficients(picture());
  CHECK(faces.coefficients(picture(), 2) == coefficients);
  check_as_released("compose", faces.compose(coefficients));
  check_as_released("TopAgent", iwmf::Pin(faces, iwmf::TopAgent{2})(picture(), {.seed = 7}));
  iwmf::save_eigenfaces(folder.path, iwmf::Eigenfaces(faces.mean(), faces.faces()));
  CHECK(largest_difference(iwmf::load_eigenfaces<float>(folder.path).faces(), faces.faces()) == 0);
  CHECK(iwmf::Pin<float, iwmf::ThresholdAgent>::network_calls({8, 8}) == 1);
  static_assert(requires {
    iwmf::fit_eigenfaces(pictures());
    iwmf::fit_eigenfaces(pictures(), {.count = 1});
  });
}

}  // namespace released
