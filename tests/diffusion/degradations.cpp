// Each operator against a matrix written out from its definition.

#include <bit>
#include <iwmf/diffusion/degradations.hpp>
#include <support/catch.hpp>
#include <support/values.hpp>

namespace {

using Matrix = xt::xtensor<double, 2>;
using Index = std::array<int, 3>;

Index index_in(const iwmf::Shape& shape, std::size_t i) {
  return {static_cast<int>(i / shape[2] / shape[1]), static_cast<int>(i / shape[2] % shape[1]),
          static_cast<int>(i % shape[2])};
}

Matrix matrix_of(const iwmf::Shape& from, const iwmf::Shape& to, const std::function<double(Index, Index)>& weight) {
  auto matrix = Matrix::from_shape({iwmf::detail::element_count(to), iwmf::detail::element_count(from)});
  for (std::size_t row = 0; row < matrix.shape(0); ++row) {
    for (std::size_t i = 0; i < matrix.shape(1); ++i) matrix(row, i) = weight(index_in(to, row), index_in(from, i));
  }
  return matrix;
}

/// Column by column: H is the matrix, V is orthogonal, and H v = s u with u of length 1 and U^T u a unit vector.
template <class D>
void check_against(const D& h, const Matrix& matrix) {
  const std::size_t size = matrix.shape(1);
  REQUIRE(iwmf::detail::element_count(h.measurement_shape()) == matrix.shape(0));
  std::vector<double> measured(matrix.shape(0)), v(size), back(size);
  double of_h = 0, of_v = 0, of_svd = 0;
  for (std::size_t i = 0; i < size; ++i) {
    std::vector<double> unit(size);
    unit[i] = 1;
    h.template apply<double>(unit, measured);
    for (std::size_t row = 0; row < measured.size(); ++row) of_h += std::abs(measured[row] - matrix(row, i));

    h.template from_spectral<double>(unit, v);
    h.template to_spectral<double>(v, back);
    of_v +=
        support::largest_difference(back, unit) + std::abs(support::mean_product(v, v) * static_cast<double>(size) - 1);
    // V^T is the transpose of V, and not merely its inverse.
    const auto probe = support::random_image<double>(h.image_shape());
    h.template to_spectral<double>({probe.data(), size}, back);
    of_v += std::abs(back[i] - support::mean_product(v, probe) * static_cast<double>(size));

    h.template apply<double>(v, measured);
    const double length = std::sqrt(support::mean_product(measured, measured) * static_cast<double>(measured.size()));
    h.template measurement_to_spectral<double>(measured, back);
    of_svd += std::abs(length - h.singular_value(i));
    for (std::size_t j = 0; j < size; ++j) of_svd += h.singular_value(j) > 0 ? std::abs(back[j] - unit[j] * length) : 0;
  }
  CHECK(of_h < 1e-9);
  CHECK(of_v < 1e-9);
  CHECK(of_svd < 1e-6);
}

double when(bool condition, double value = 1) { return condition ? value : 0; }

}  // namespace

TEST_CASE("identity, inpainting and greyscale agree with their matrices") {
  const iwmf::Shape shape{5, 7, 3};
  check_against(iwmf::Identity(shape), matrix_of(shape, shape, [](Index y, Index x) { return when(y == x); }));
  auto mask = support::random_image({5, 7, 1});
  for (float& value : mask.storage()) value = std::round(value);
  check_against(iwmf::Inpainting(shape, mask),
                matrix_of(shape, shape, [&](Index y, Index x) { return when(y == x, mask(x[0], x[1], 0)); }));
  check_against(iwmf::greyscale(shape), matrix_of(shape, {5, 7, 1}, [](Index y, Index x) {
                  return when(y[0] == x[0] && y[1] == x[1], 1.0 / 3);
                }));
}

TEST_CASE("block means agree with their matrix") {
  const iwmf::Shape shape{3, 9, 2};
  check_against(iwmf::block_downscale(shape, 3), matrix_of(shape, {1, 3, 2}, [](Index y, Index x) {
                  return when(y == Index{x[0] / 3, x[1] / 3, x[2]}, 1.0 / 9);
                }));
}

TEST_CASE("bicubic shrinking agrees with the weights of Pillow") {
  // Pillow's BICUBIC on unit images, from 5 pixels to 2 and from 7 to 3.
  const double down[2][5] = {{0.3470951, 0.4156204, 0.2394126, 0.02915514, -0.03128325},
                             {-0.03128325, 0.02915514, 0.2394126, 0.4156204, 0.3470951}};
  const double across[3][7] = {{0.3830645, 0.4395161, 0.2137097, 0, -0.03225806, -0.004032258, 0},
                               {-0.03052503, 0.04517705, 0.2759463, 0.4188034, 0.2759463, 0.04517705, -0.03052503},
                               {0, -0.004032258, -0.03225806, 0, 0.2137097, 0.4395161, 0.3830645}};
  const iwmf::Shape shape{5, 7, 2};
  const auto h = iwmf::bicubic_downscale(shape, 2, 0);
  const auto own = matrix_of(shape, {2, 3, 2}, [&](Index y, Index x) {
    auto unit = support::flat_image<double>(shape, 0);
    unit(x[0], x[1], x[2]) = 1;
    return iwmf::degrade(h, unit)(y[0], y[1], y[2]);
  });
  const auto pillows = matrix_of(
      shape, {2, 3, 2}, [&](Index y, Index x) { return when(y[2] == x[2], down[y[0]][x[0]] * across[y[1]][x[1]]); });
  CHECK(support::largest_difference(own, pillows) < 1e-6);
  check_against(h, own);
}

TEST_CASE("an uneven, anisotropic blur agrees with its matrix") {
  const iwmf::Shape shape{5, 7, 2};
  const std::vector vertical{0.1, 0.6, 0.3};
  const std::vector horizontal =
      GENERATE(iwmf::uniform_kernel(3), iwmf::gaussian_kernel(0.7), iwmf::uniform_kernel(15));
  const auto tap = [](const std::vector<double>& kernel, int offset) {
    const auto at = static_cast<std::size_t>(offset) + kernel.size() / 2;
    return at < kernel.size() ? kernel[at] : 0;
  };
  check_against(iwmf::blur(shape, vertical, horizontal, 0), matrix_of(shape, shape, [&](Index y, Index x) {
                  return when(y[2] == x[2], tap(vertical, x[0] - y[0]) * tap(horizontal, x[1] - y[1]));
                }));
}

TEST_CASE("the cutoff gives up a blur's smallest singular values") {
  // [1/4, 1/2, 1/4] on n pixels has the singular values cos^2(k pi / (2n + 2)): for n = 20, two are under 0.03.
  const auto h = iwmf::blur({20, 1, 1}, {0.25, 0.5, 0.25}, {1});
  int zeros = 0;
  for (std::size_t i = 0; i < 20; ++i) zeros += h.singular_value(i) == 0 ? 1 : 0;
  CHECK(zeros == 2);
}

TEST_CASE("Walsh-Hadamard sensing agrees with rows of Sylvester's matrix") {
  const iwmf::Shape shape{4, 8, 3};
  const iwmf::WalshHadamard h(shape, 0.25, 7);
  CHECK(h.rows().front() == 0);
  check_against(h, matrix_of(shape, {8, 1, 3}, [&](Index y, Index x) {
                  const int bits = std::popcount(h.rows()[static_cast<std::size_t>(y[0])] &
                                                 static_cast<std::size_t>(x[0] * 8 + x[1]));
                  return when(y[2] == x[2], (bits % 2 == 0 ? 1 : -1) / std::sqrt(32));
                }));
}

TEST_CASE("a dense matrix may be wide, tall or short of rank") {
  auto matrix = support::random_array<Matrix>({GENERATE(4U, 15U, 22U), 15}, 1, -1, 1);
  for (std::size_t i = 0; i < 15; ++i) matrix(1, i) = 2 * matrix(0, i);
  check_against(iwmf::DenseDegradation({3, 5, 1}, matrix), matrix);
}

TEST_CASE("the pseudo-inverse of block means repeats them") {
  const auto y = support::random_image<double>({1, 2, 1});
  const auto x = iwmf::pseudo_inverse(iwmf::block_downscale({2, 4, 1}, 2), y);
  CHECK(support::largest_difference(x, std::vector{y(0, 0, 0), y(0, 0, 0), y(0, 1, 0), y(0, 1, 0), y(0, 0, 0),
                                                   y(0, 0, 0), y(0, 1, 0), y(0, 1, 0)}) < 1e-12);
}

TEST_CASE("large transforms in float are those in double, with the same bits on any threads") {
  const iwmf::Shape shape{256, 8, 3};
  const auto image = support::random_image(shape);
  const std::vector<double> exact(image.begin(), image.end());
  const auto check = [&](const auto& h) {
    std::vector<float> alone(image.size()), shared(image.size());
    std::vector<double> expected(image.size());
    h.template to_spectral<double>(exact, expected);
    h.template to_spectral<float>({image.data(), image.size()}, alone);
    h.template to_spectral<float>({image.data(), image.size()}, shared, {0});
    CHECK(alone == shared);
    CHECK(support::largest_difference(alone, expected) < 2e-5);
  };
  check(iwmf::blur(shape, iwmf::gaussian_kernel(2), iwmf::uniform_kernel(3)));
  check(iwmf::block_downscale(shape, 4));
  check(iwmf::WalshHadamard(shape, 0.5));
}

TEST_CASE("Walsh-Hadamard sensing of several passes has Sylvester's signs") {
  const iwmf::Shape shape{128, 64, 1};
  constexpr std::size_t pixel = 0x1A75;
  auto image = support::flat_image(shape, 0);
  image.data()[pixel] = 1;
  const auto measured = iwmf::degrade(iwmf::WalshHadamard(shape, 1), image);
  std::vector<double> expected;
  expected.reserve(image.size());
  for (std::size_t row = 0; row < image.size(); ++row) {
    expected.push_back((std::popcount(row & pixel) % 2 == 0 ? 1 : -1) / std::sqrt(128 * 64));
  }
  CHECK(support::largest_difference(measured, expected) < 1e-7);
}
