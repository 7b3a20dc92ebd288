#pragma once
// Eigenfaces in a PIN model folder. Adds nlohmann/json to what the library needs.

#include <iwmf/io/model_folder.hpp>
#include <iwmf/io/npy.hpp>
#include <iwmf/purifiers/pin.hpp>

namespace iwmf {

template <std::floating_point T = float>
Eigenfaces<T> load_eigenfaces(const std::filesystem::path& folder) {
  namespace io = detail::io;
  io::check_model_folder(folder, "pin");
  const auto read = [&]<class Array>(const char* name, Array array) {
    const auto stored = io::read_npy_values<T>(folder / name);
    if (stored.shape.size() != array.dimension()) {
      detail::fail(io::path_text(folder / name), ": expected ", array.dimension(), " axes, but got ",
                   detail::shape_text(stored.shape));
    }
    array.resize(stored.shape);
    std::copy(stored.values.begin(), stored.values.end(), array.data());
    return array;
  };
  return detail::blaming_the_model([&] {
    Image<T> mean = read("mean.npy", Image<T>());
    Batch<T> faces = read("eigenfaces.npy", Batch<T>());
    return io::naming(folder, [&] { return Eigenfaces<T>(std::move(mean), std::move(faces)); });
  });
}

/// Writes a new or empty folder. It has no learned agent.
template <class T>
void save_eigenfaces(const std::filesystem::path& folder, const Eigenfaces<T>& eigenfaces) {
  namespace io = detail::io;
  io::naming(folder, [&] {
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error) detail::fail(ErrorKind::io, "cannot make the folder: ", error.message());
    if (!std::filesystem::is_empty(folder, error)) detail::fail(ErrorKind::io, "the folder is not empty");
  });
  write_npy(folder / "mean.npy", eigenfaces.mean());
  write_npy(folder / "eigenfaces.npy", eigenfaces.faces());
  io::naming(folder, [&] {  // last, so that a folder with a config is whole
    io::replace_file(folder / "config.json", io::random_tag(), [](std::ostream& stream) {
      stream << nlohmann::json{{"method", "pin"}, {"version", io::model_folder_version}} << '\n';
    });
  });
}

}  // namespace iwmf
