// A-VAE and PIN on models whose answers are known. tests/onnx has them against PyTorch.

#include <io/sample_files.hpp>
#include <iwmf/io/eigenfaces.hpp>
#include <iwmf/purifiers/avae.hpp>

#include "family.hpp"

namespace {

/// Its code is one brightness, around that of the first block, with a deviation of 0.5.
struct FlatAutoencoder {
  using Scalar = double;
  std::size_t* largest_batch;

  [[nodiscard]] static iwmf::Shape shape() { return {8, 4, 3}; }

  static iwmf::Encoding<double> encode(const iwmf::Batch<double>& small, iwmf::Context& /*context*/) {
    REQUIRE(iwmf::detail::image_shape(small) == iwmf::Shape{2, 1, 3});
    return {{small(0, 0, 0, 0)}, {std::log(0.25)}};
  }

  iwmf::Batch<double> decode(const iwmf::Codes<double>& codes, const iwmf::Encoding<double>& /*encoding*/,
                             iwmf::Context& /*context*/) const {
    *largest_batch = std::max(*largest_batch, codes.shape(0));
    auto images = iwmf::detail::empty_batch<double>(codes.shape(0), shape());
    for (std::size_t i = 0; i < images.size(); ++i) images.data()[i] = codes(i / 96, 0);
    return images;
  }
};

iwmf::Batch<float> few_faces() {
  return iwmf::read_npy(IWMF_TEST_DATA "/onnx/faces.npy", {.layout = iwmf::NpyLayout::nhwc});
}

}  // namespace

TEST_CASE("A-VAE keeps the nearest decoding, and decodes only a few at a time") {
  std::size_t largest_batch = 0;
  const FlatAutoencoder model{&largest_batch};
  const auto grey = support::flat_image<double>({5, 7, 1}, 0.6);
  const auto noise = [](const iwmf::NoiseAddress& at) { return 0.2 * std::abs(at.step - 5.0) + 0.04; };
  iwmf::Progress last;
  const auto result =
      iwmf::Avae(model, {.candidates = 1001})(grey, {.on_step = [&](auto at) { last = at; }, .noise = noise});
  CHECK(support::largest_difference(result, support::flat_image({5, 7, 1}, 0.61)) < 1e-6);
  CHECK(largest_batch <= 8);
  CHECK((last.done == 1001 && last.total == 1001));
  CHECK_THROWS_AS(iwmf::Avae(model)(grey, {.stop = [] { return true; }}), iwmf::Stopped);
  CHECK_THROWS_WITH(iwmf::Avae(model, {.candidates = 0}), mentions("candidates"));
  CHECK_THROWS_WITH(iwmf::Avae(model, {.shrink = 3}), mentions("shrink of 3"));
}

TEST_CASE("eigenfaces span NumPy's subspace, with fewer faces than pixels and with more") {
  const auto expected = iwmf::detail::io::read_npy_values<float>(IWMF_TEST_DATA "/onnx/subspace.npy").values;
  const auto few = few_faces();
  auto faces = iwmf::detail::empty_batch<float>(GENERATE(12U, 72U), {5, 4, 3});
  for (std::size_t i = 0; i < faces.size(); ++i) faces.data()[i] = few.data()[i % few.size()];
  const auto eigenfaces = iwmf::fit_eigenfaces(faces, {.count = 5, .colour = true});
  REQUIRE(eigenfaces.count() == 5);
  for (std::size_t i = 0; i < 5; ++i) {
    const double cosine =
        60 * support::mean_product(support::image_of(eigenfaces.faces(), i), std::span(&expected[60 * i], 60));
    CHECK(std::abs(std::abs(cosine) - 1) < 1e-4);
  }
  CHECK(iwmf::fit_eigenfaces(faces, {.colour = true}).count() == 11);
}

TEST_CASE("PIN's projection is idempotent, and keeps a face that its eigenfaces span") {
  const bool colour = GENERATE(false, true);
  const auto faces = support::random_batch(9, {6, 5, 3}, 2, 0.3, 0.7);
  const auto eigenfaces = iwmf::fit_eigenfaces(faces, {.colour = colour});
  const std::vector<iwmf::AnyPurifier<float>> pins{iwmf::Pin(eigenfaces, iwmf::TopAgent{4}),
                                                   iwmf::Pin(eigenfaces, iwmf::ThresholdAgent(0.1))};
  const auto image = support::random_image({6, 5, 3}, 5, 0.3, 0.7);
  for (const auto& pin : pins) {
    const auto once = pin(image);
    CHECK(support::largest_difference(once, image) > 0.05);
    CHECK(support::largest_difference(once, pin(support::image_of(faces, 0))) > 0.01);
    CHECK(support::largest_difference(once, pin(once)) < 1e-5);
  }
  const auto kept = iwmf::Pin(eigenfaces, iwmf::TopAgent{})(support::image_of(faces, 3));
  const double luma = 0.299 * faces(3, 2, 1, 0) + 0.587 * faces(3, 2, 1, 1) + 0.114 * faces(3, 2, 1, 2);
  CHECK(std::abs(kept(2, 1, 2) - (colour ? faces(3, 2, 1, 2) : luma)) < 1e-5);
}

TEST_CASE("PIN keeps each eigenface as often as the agent says, independently for each image") {
  const auto eigenfaces = iwmf::fit_eigenfaces(support::random_batch(3, {3, 3, 1}, 1, 0.4, 0.6));
  const auto face = eigenfaces.compose(std::array{0.1F, 0.1F});
  const auto agent = [](std::vector<float> chances) {
    return [chances](const auto&, const auto&, iwmf::Context&) { return chances; };
  };
  const iwmf::Pin pin(eigenfaces, agent({0.2F, 0.9F}));
  std::array<double, 2> shares{};
  for (std::uint64_t id = 0; id < 2000; ++id) {
    const auto kept = eigenfaces.coefficients(pin(face, {.seed = 1, .image_ids = {id}, .threads = 1}));
    for (std::size_t i = 0; i < 2; ++i) shares[i] += kept[i] / 0.1 / 2000;
  }
  CHECK((std::abs(shares[0] - 0.2) < 0.03 && std::abs(shares[1] - 0.9) < 0.03));
  CHECK_THROWS_WITH(iwmf::Pin(eigenfaces, agent({0.5F}))(face), mentions("1 probabilities for 2"));
  CHECK_THROWS_WITH(iwmf::Pin(eigenfaces, agent({0.5F, 2}))(face), mentions("but is 2"));
}

TEST_CASE("eigenfaces survive a folder, and a wrong folder or wrong faces are named") {
  const samples::TempFolder folder;
  const auto eigenfaces = iwmf::fit_eigenfaces(few_faces());
  iwmf::save_eigenfaces(folder / "pin", eigenfaces);
  const auto loaded = iwmf::load_eigenfaces(folder / "pin");
  CHECK(support::largest_difference(loaded.faces(), eigenfaces.faces()) == 0);
  CHECK(support::largest_difference(loaded.mean(), eigenfaces.mean()) == 0);
  CHECK_THROWS_WITH(iwmf::save_eigenfaces(folder / "pin", eigenfaces), mentions("not empty"));
  iwmf::write_npy(folder / "pin/eigenfaces.npy", support::random_batch(2, {5, 4, 1}));
  CHECK_THROWS_WITH(iwmf::load_eigenfaces(folder / "pin"), mentions("orthonormal"));
  folder.save("pin/config.json", R"({"method": "pin", "version": 2})");
  CHECK_THROWS_WITH(iwmf::load_eigenfaces(folder / "pin"), mentions("version 2"));
  CHECK_THROWS_WITH(iwmf::load_eigenfaces(folder.path()), mentions("iwmf-train pin"));
  CHECK_THROWS_WITH(iwmf::fit_eigenfaces(support::random_batch(1, {4, 4, 3})), mentions("two faces"));
  CHECK_THROWS_WITH(iwmf::fit_eigenfaces(support::random_batch(3, {4, 4, 3}, 1, 0.3, 0.3)), mentions("all the same"));
}
