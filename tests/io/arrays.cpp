#include <numeric>

#include "io/checks.hpp"

namespace samples {

template <class T = float>
static iwmf::Batch<T> read_array(const std::string& file, const iwmf::NpyOptions& options = {}) {
  return iwmf::read_npy<T>(TempFolder().save("a.npy", file), options);
}

static std::string counting_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  std::iota(bytes.begin(), bytes.end(), '\0');
  return bytes;
}

TEST_CASE("each layout of an array puts each item in its place") {
  struct Case {
    std::string shape;
    bool fortran;
    std::array<std::size_t, 4> extents, strides;  // of image, row, column and channel
  };
  const std::vector<Case> cases{
      {"5, 6", false, {1, 5, 6, 1}, {0, 6, 1, 0}},         {"5, 6, 3", false, {1, 5, 6, 3}, {0, 18, 3, 1}},
      {"3, 5, 6", false, {1, 5, 6, 3}, {0, 6, 1, 30}},     {"2, 5, 6, 4", false, {2, 5, 6, 4}, {120, 24, 4, 1}},
      {"2, 3, 5, 6", false, {2, 5, 6, 3}, {90, 6, 1, 30}}, {"2, 5, 6, 3", true, {2, 5, 6, 3}, {1, 2, 10, 60}}};
  for (const Case& array : cases) {
    CAPTURE(array.shape);
    const auto [images, height, width, channels] = array.extents;
    const auto batch =
        read_array(npy("|u1", array.shape, counting_bytes(images * height * width * channels), array.fortran));
    REQUIRE(std::equal(array.extents.begin(), array.extents.end(), batch.shape().begin()));
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const std::array index{i / channels / width / height, i / channels / width % height, i / channels % width,
                             i % channels};
      const std::size_t item = std::inner_product(index.begin(), index.end(), array.strides.begin(), std::size_t{0});
      REQUIRE(std::lround(batch.data()[i] * 255) == static_cast<long>(item));
    }
  }
}

TEST_CASE("each type of array keeps its precision") {
  CHECK(read_array(npy("<f2", "1, 1", little(0x3555, 2)))(0) == 0x1.554p-2F);
  CHECK(read_array(npy("<f4", "1, 1", raw<float>({0.1F})))(0) == 0.1F);
  CHECK(read_array(npy(">f4", "1, 1", big(0x3E800001, 4)))(0) == 0x1.000002p-2F);
  CHECK(read_array<double>(npy("<f8", "1, 1", raw<double>({0.1})))(0) == 0.1);
}

TEST_CASE("an ambiguous layout names the option that settles it") {
  const std::string file = npy("|u1", "3, 5, 3", counting_bytes(45));
  CHECK_THROWS_WITH(read_array(file), mentions("3 x 5 x 3 is ambiguous") && mentions("NpyOptions::layout"));
  CHECK_THROWS_WITH(read_array(npy("|u1", "4, 5, 6", counting_bytes(120))), mentions("nhw (grey images)"));
  CHECK(read_array(file, {.layout = iwmf::NpyLayout::chw}).shape(1) == 5);
  CHECK(read_array(file, {.layout = iwmf::NpyLayout::hwc}).shape(1) == 3);
  CHECK_THROWS_WITH(read_array(file, {.layout = iwmf::NpyLayout::nchw}), mentions("is nchw, but"));
  const std::string greys = npy("|u1", "5, 5, 6", counting_bytes(150));
  CHECK_THROWS_WITH(read_array(greys), mentions("nhw"));
  CHECK(read_array(greys, {.layout = iwmf::NpyLayout::nhw}).shape(0) == 5);
}

TEST_CASE("values outside the range name the option that settles it") {
  const std::string file = npy("<f4", "1, 2", raw<float>({-0.5F, 1}));
  CHECK_THROWS_WITH(read_array(file), mentions("-0.5, outside [0, 1]") && mentions("NpyOptions::range"));
  CHECK(read_array(file, {.range = {{-1, 1}}})(0, 0, 0, 0) == 0.25F);
  CHECK_THROWS_WITH(read_array(npy("<f4", "1, 1", little(0x7FC00000, 4))), mentions("NaN"));
}

TEST_CASE("arrays that are not images, or not whole, are refused") {
  CHECK_THROWS_WITH(read_array(npy("<i8", "1, 1", little(1, 8))), mentions("int64") && mentions("astype"));
  CHECK_THROWS_WITH(read_array(npy("|O", "1, 1", "pickle")), mentions("object"));
  CHECK_THROWS_WITH(read_array(npy("|u1", "3,", "abc")), mentions("2 to 4 axes"));
  CHECK_THROWS_WITH(read_array(npy("|u1", "0, 5, 5, 3", "")), mentions("empty"));
  const std::string file = npy("|u1", "2, 2", "abcd");
  CHECK_THROWS_WITH(read_array(file + file), mentions("more than its header says"));
  for (std::size_t size = 0; size < file.size(); ++size) CHECK_THROWS_AS(read_array(file.substr(0, size)), iwmf::Error);
}

TEST_CASE("the limits on arrays hold from the header alone") {
  CHECK_THROWS_WITH(read_array(npy("|u1", "10000, 12001", "")), mentions("limit of 120000000 pixels"));
  CHECK_THROWS_WITH(read_array(npy("<f8", "4294967296, 4294967296", "")), mentions("impossibly large"));
  CHECK_THROWS_WITH(read_array("\x93NUMPY" + little(2, 2) + little(65'536, 4)), mentions("limit of 65536 bytes"));
  std::string axes;
  for (int i = 0; i < 33; ++i) axes += ",1";
  const std::string header = "{'shape':(" + axes.substr(1) + ")}";
  CHECK_THROWS_WITH(read_array("\x93NUMPY" + little(1, 2) + little(header.size(), 2) + header),
                    mentions("limit of 32 axes"));
  CHECK_THROWS_WITH(read_array(npy("|u1", "((((1))))", "a")), mentions("header is invalid"));

  const TempFolder folder;
  const fs::path huge = folder.save("huge.npy", npy("|u1", "16385, 1024, 1024, 1", ""));
  fs::resize_file(huge, 128 + (std::uint64_t{16385} << 20U));  // sparse
  CHECK_THROWS_WITH(iwmf::read_npy(huge), mentions("limit of 17179869184 bytes"));
}

TEST_CASE("write_npy writes what numpy.save does, whatever the order in memory") {
  const TempFolder folder;
  const xt::xtensor<double, 2, xt::layout_type::column_major> values{{0.1, 0.2, 0.3}, {4, 5, -6}};
  iwmf::write_npy(folder / "a.npy", values);
  CHECK(load(folder / "a.npy") == npy("<f8", "2, 3", raw<double>({0.1, 0.2, 0.3, 4, 5, -6})));
}

}  // namespace samples
