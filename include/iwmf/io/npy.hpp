#pragma once
// NumPy's .npy files. Needs nothing but Eigen and xtensor.

#include <iwmf/io/image/format.hpp>
#include <iwmf/io/npy/images.hpp>

namespace iwmf {

/// Reads float16, float32, float64 or uint8 images as a batch in [0, 1]. A single image gives a batch of one.
template <std::floating_point T = float>
Batch<T> read_npy(const std::filesystem::path& path, const NpyOptions& options = {}) {
  namespace io = detail::io;
  return io::naming(path, [&] {
    io::InputFile file(path);
    io::identify(file.head(io::signature_bytes));  // names an empty file or a .npz archive
    const io::NpyArray array = io::read_npy_array(file, options);
    const io::NpyImages images(array.header(), options);
    auto batch = detail::empty_batch<T>(images.count(), images.shape());
    for (std::size_t i = 0; i < images.count(); ++i) images.get(array, i, detail::image_values(batch, i).data());
    return batch;
  });
}

/// Writes an array of float or double in its own shape and type. The file is replaced whole or not at all.
template <class E>
void write_npy(const std::filesystem::path& path, const xt::xexpression<E>& values) {
  namespace io = detail::io;
  using T = typename E::value_type;
  static_assert(std::same_as<T, float> || std::same_as<T, double>, "write_npy takes float or double values");
  const E& source = values.derived_cast();
  io::NpyArray array(io::NpyHeader{.item_size = sizeof(T), .shape = {source.shape().begin(), source.shape().end()}});
  auto value = source.template cbegin<xt::layout_type::row_major>();
  for (std::size_t i = 0, count = array.header().count(); i < count; ++i, ++value) array.set(i, *value);
  io::naming(path, [&] { io::write_file(path, array.file()); });
}

}  // namespace iwmf
