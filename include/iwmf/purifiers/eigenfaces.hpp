#pragma once
// The principal components of aligned faces.

#include <Eigen/Eigenvalues>
#include <iwmf/core/purifier.hpp>
#include <iwmf/core/team.hpp>
#include <iwmf/purifiers/tiling.hpp>
#include <memory>

namespace iwmf {

/// A mean face in [0, 1] and orthonormal faces of its shape, grey or RGB, the strongest first. Copies share them.
template <std::floating_point T = float>
class Eigenfaces {
 public:
  Eigenfaces(Image<T> mean, Batch<T> faces)
      : mean_(std::make_shared<const Image<T>>(std::move(mean))),
        faces_(std::make_shared<const Batch<T>>(std::move(faces))) {
    if (faces_->size() == 0 || detail::image_shape(*faces_) != shape() || (shape()[2] != 1 && shape()[2] != 3)) {
      detail::fail(ErrorKind::bad_setting, "eigenfaces of ", detail::shape_text(faces_->shape()),
                   " need a grey or RGB mean of their shape, but got ", detail::shape_text(shape()));
    }
    for (std::size_t i = 0; i < count(); ++i) {
      const bool unit = detail::within(row(i).squaredNorm(), 1 - tolerance, 1 + tolerance);
      if (!unit || (i > 0 && !detail::within(row(i).dot(row(i - 1)), -tolerance, tolerance))) {
        detail::fail(ErrorKind::bad_setting, "eigenfaces must be orthonormal, but number ", i, " is not");
      }
    }
    if (!std::all_of(mean_->data(), mean_->data() + mean_->size(), detail::is_finite))
      detail::fail(ErrorKind::bad_setting, "the mean face holds a NaN or an infinity");
  }

  [[nodiscard]] const Image<T>& mean() const { return *mean_; }
  [[nodiscard]] const Batch<T>& faces() const { return *faces_; }
  [[nodiscard]] Shape shape() const { return mean_->shape(); }
  [[nodiscard]] std::size_t count() const { return faces_->shape(0); }

  /// Of a face of this shape, in [0, 1] units.
  [[nodiscard]] std::vector<T> coefficients(const Image<T>& face, std::size_t threads = 1) const {
    if (face.shape() != shape()) {
      detail::fail("the eigenfaces are ", detail::shape_text(shape()), ", but the face is ",
                   detail::shape_text(face.shape()));
    }
    const Vector centred = Row(face.data(), length()) - Row(mean_->data(), length());
    std::vector<T> result(count());
    detail::Team(threads).for_each(count(), [&](std::size_t i, std::size_t) { result[i] = row(i).dot(centred); });
    return result;
  }

  /// The mean, plus this much of each of the first eigenfaces.
  [[nodiscard]] Image<T> compose(std::span<const T> coefficients) const {
    if (coefficients.size() > count())
      detail::fail("got ", coefficients.size(), " coefficients for ", count(), " eigenfaces");
    Image<T> face = *mean_;
    for (std::size_t i = 0; i < coefficients.size(); ++i) {
      if (coefficients[i] != 0) Eigen::Map<Vector>(face.data(), length()) += coefficients[i] * row(i);
    }
    return face;
  }

 private:
  using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;
  using Row = Eigen::Map<const Vector>;
  static constexpr T tolerance = static_cast<T>(0.01);

  [[nodiscard]] Eigen::Index length() const { return static_cast<Eigen::Index>(mean_->size()); }
  [[nodiscard]] Row row(std::size_t i) const { return {faces_->data() + i * mean_->size(), length()}; }

  std::shared_ptr<const Image<T>> mean_;
  std::shared_ptr<const Batch<T>> faces_;
};

struct EigenfaceSettings {
  std::size_t count = 1500;  ///< At most; there are fewer if the faces span less.
  bool colour = false;       ///< The paper's are grey.
};

namespace detail {

/// Drops alpha, and gives RGB or its luma.
template <class T>
Batch<T> face_channels(const Batch<T>& images, std::size_t channels) {
  const auto [height, width, given] = image_shape(images);
  if (given > 4) fail("a face has 1 to 4 channels, but got ", given);
  auto colours = empty_batch<T>(images.shape(0), {height, width, colour_channels(given)});
  copy_common_channels(images, colours);
  if (channels == 3 || colours.shape(3) == 1) return with_channels(std::move(colours), channels);
  auto grey = empty_batch<T>(images.shape(0), {height, width, 1});
  for (std::size_t i = 0; i < grey.size(); ++i) {
    const T* rgb = colours.data() + 3 * i;
    grey.data()[i] = static_cast<T>(0.299 * double{rgb[0]} + 0.587 * double{rgb[1]} + 0.114 * double{rgb[2]});
  }
  return grey;
}

}  // namespace detail

/// PCA of aligned faces in [0, 1]. Time grows with the cube of the faces or of the pixels, whichever are fewer.
template <class E, class T = typename E::value_type>
Eigenfaces<T> fit_eigenfaces(const xt::xexpression<E>& faces, const EigenfaceSettings& settings = {}) {
  using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  Batch<T> samples = detail::to_batch<T, 4>(faces.derived_cast());
  detail::check_pixels(samples);
  if (samples.shape(0) < 2) detail::fail("eigenfaces need at least two faces, but got ", samples.shape(0));
  if (settings.count == 0) detail::fail(ErrorKind::bad_setting, "the count of eigenfaces must be at least 1");
  samples = detail::face_channels(samples, settings.colour ? 3 : 1);

  auto mean = Image<T>::from_shape(detail::image_shape(samples));
  const auto pixels = static_cast<Eigen::Index>(mean.size());
  Eigen::Map<Matrix> x(samples.data(), pixels, static_cast<Eigen::Index>(samples.shape(0)));  // a face in each column
  Eigen::Map<Matrix> centre(mean.data(), pixels, 1);
  centre = (x.template cast<double>().rowwise().mean()).template cast<T>();
  x.colwise() -= centre.col(0);

  // X'X has the eigenvalues of XX', and X maps its eigenvectors to theirs.
  const bool few_faces = x.cols() < pixels;
  const Matrix gram = few_faces ? Matrix(x.transpose() * x) : Matrix(x * x.transpose());
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(gram);
  const T rounding = 100 * std::numeric_limits<T>::epsilon() * solver.eigenvalues().maxCoeff();
  const auto rank = static_cast<std::size_t>((solver.eigenvalues().array() > rounding).count());
  if (rank == 0) detail::fail("the faces are all the same, so they have no eigenfaces");

  auto result = detail::empty_batch<T>(std::min(rank, settings.count), mean.shape());
  Eigen::Map<Matrix> vectors(result.data(), pixels, static_cast<Eigen::Index>(result.shape(0)));
  const Matrix strongest = solver.eigenvectors().rightCols(vectors.cols()).rowwise().reverse();
  vectors = few_faces ? Matrix(x * strongest) : strongest;
  for (Eigen::Index i = 0; i < vectors.cols(); ++i) {  // rounding leaves the weak ones a little of the strong
    vectors.col(i) -= vectors.leftCols(i) * (vectors.leftCols(i).transpose() * vectors.col(i)).eval();
    vectors.col(i).normalize();
  }
  return {std::move(mean), std::move(result)};
}

}  // namespace iwmf
