#include <iwmf/core/resize.hpp>
#include <support/catch.hpp>
#include <support/vectors.hpp>

TEMPLATE_TEST_CASE("resizing matches torchvision", "", float, double) {
  const auto image = support::read_vector<TestType>("image");
  for (const auto& [name, size] : {std::pair{"resize_27x23", iwmf::Size{27, 23}}, {"resize_5x4", {5, 4}}}) {
    CHECK(support::largest_difference(iwmf::resize(image, size), support::read_vector(name)) <
          support::vector_tolerance);
  }
}

TEST_CASE("resizing keeps white white, down to one pixel and up from it") {
  const auto dot = iwmf::resize(support::flat_image({37, 53, 2}, 1), {1, 1});
  CHECK(support::largest_difference(iwmf::resize(dot, {7, 3}), support::flat_image({7, 3, 2}, 1)) == 0);
  CHECK_THROWS_WITH(iwmf::resize(dot, {0, 3}), mentions("0 x 3"));
}
