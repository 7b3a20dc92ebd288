#include <iwmf/core/bytes.hpp>
#include <numeric>
#include <support/catch.hpp>
#include <support/values.hpp>

TEST_CASE("a BGR buffer with padded rows becomes RGB, and goes back with its padding untouched") {
  const std::vector<std::uint8_t> bytes{0, 51, 255, 1, 2, 3, 99, 99, 4, 5, 6, 7, 8, 9};
  const iwmf::ByteLayout layout{2, 2, iwmf::ChannelOrder::bgr, 8};
  const auto image = iwmf::from_bytes(bytes, layout);
  CHECK(image(0, 0, 0) == 1.0F);
  CHECK(image(0, 0, 1) == 0.2F);
  CHECK(image(1, 1, 2) == 7.0F / 255);
  std::vector<std::uint8_t> written(bytes.size(), 99);
  iwmf::to_bytes(image, written, layout);
  CHECK(written == bytes);
}

TEST_CASE("every 8-bit level survives the round trip, in every channel order") {
  using enum iwmf::ChannelOrder;
  std::vector<std::uint8_t> bytes(768);
  std::iota(bytes.begin(), bytes.end(), std::uint8_t{0});
  for (const auto& [order, channels] :
       {std::pair{rgb, 3U}, {bgr, 3}, {rgba, 4}, {bgra, 4}, {grey, 1}, {grey_alpha, 2}}) {
    const iwmf::ByteLayout layout{4, 192 / channels, order};
    std::vector<std::uint8_t> written(bytes.size());
    iwmf::to_bytes(iwmf::from_bytes(bytes, layout), written, layout);
    CHECK(written == bytes);
  }
  CHECK(iwmf::to_bytes(iwmf::from_bytes<double>(bytes, {16, 16})) == bytes);
}

TEST_CASE("a buffer that does not fit its layout is refused") {
  std::vector<std::uint8_t> bytes(11);
  CHECK_THROWS_WITH(iwmf::from_bytes(bytes, {2, 2}), mentions("a buffer of 11 bytes"));
  CHECK_THROWS_WITH(iwmf::from_bytes(bytes, {1, 2, iwmf::ChannelOrder::rgb, 5}), mentions("row stride of 5"));
  CHECK_THROWS_WITH(iwmf::from_bytes(bytes, {0, 2}), mentions("empty"));
  CHECK_THROWS_WITH(iwmf::from_bytes(bytes, {SIZE_MAX / 3 + 2, 1}), mentions("cannot hold"));
  CHECK_THROWS_WITH(iwmf::to_bytes(support::flat_image({1, 2, 3}, 0), bytes, {1, 3}), mentions("1 x 2 x 3"));
  CHECK_THROWS_WITH(iwmf::to_bytes(support::flat_image({1, 2, 3}, 1.5)), mentions("1.5"));
}
