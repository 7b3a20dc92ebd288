// The example that each page of the docs opens with, as it stands there. Its own includes are done here first.

#include <iwmf/c/iwmf.h>

#include <cstdio>
#include <iwmf/io/checkpoint.hpp>
#include <iwmf/io/image.hpp>
#include <iwmf/iwmf.hpp>
#include <support/catch.hpp>
#include <support/values.hpp>

namespace {

bool is_like_the_face(const iwmf::Image<float>& image) {
  const iwmf::Image<float> face = iwmf::read_image("face.png");
  double sum = 0;
  for (std::size_t i = 0; i < face.size(); ++i) sum += std::abs(face.data()[i] - image.data()[i]);
  return image.shape() == face.shape() && sum > 0 && sum < 0.1 * static_cast<double>(face.size());
}

}  // namespace

TEST_CASE("install.md") {
#include <openings/install.inc>
  CHECK(is_like_the_face(iwmf::read_image("clean.png")));
}

TEST_CASE("cpp.md") {
#include <openings/cpp.inc>
  CHECK(is_like_the_face(clean));
}

TEST_CASE("networks.md") {
#include <openings/networks.inc>
  CHECK((from_folder.info().channels == 3 && from_file.schedule().size() == 1000));
}

TEST_CASE("networks.md, on plugging in a network") {
  const auto my_model = [](const iwmf::Batch<float>& x, int /*timestep*/) { return x; };
#include <openings/own_network.inc>
  CHECK(purify(support::random_image({5, 4, 3})).shape() == iwmf::Shape{5, 4, 3});
}

TEST_CASE("c.md") {
  constexpr std::size_t height = 8, width = 4, row_stride = 12;
  const std::vector<std::uint8_t> grey(height * row_stride, 128);
  const std::uint8_t* in = grey.data();
  std::uint8_t out[height * row_stride]{};
#include <openings/c.inc>
  CHECK(std::abs(out[50] - 128) < 40);
}
