#pragma once
// Eigenfaces in a PIN model folder. Adds nlohmann/json to what the library needs.

#include <iwmf/io/checkpoint/json.hpp>
#include <iwmf/io/npy.hpp>
#include <iwmf/purifiers/pin.hpp>

namespace iwmf {
namespace detail::io {

constexpr std::size_t model_folder_version = 1;

inline std::string how_to_make(const std::string& method) {
  return join("make one with `iwmf-train ", method, " FACES -o FOLDER`, from the Python package iwmf[train]");
}

/// The config of an A-VAE or PIN folder.
inline void check_model_folder(const std::filesystem::path& folder, const std::string& method) {
  blaming_the_model([&] {
    const std::filesystem::path file = folder / "config.json";
    const auto config = checkpoint::is_present(file) ? naming(file, [&] { return checkpoint::read_json_file(file); })
                                                     : checkpoint::Json::object();
    checkpoint::Fields fields(config);
    if (fields.get("method") != method) {
      fail(path_text(folder), ": this is not a model folder of ", method, "; ", how_to_make(method));
    }
    naming(file, [&] {
      if (const std::size_t version = fields.count("version"); version != model_folder_version) {
        fail("the folder has version ", version, ", but this release reads version ", model_folder_version);
      }
      fields.refuse_the_rest();
    });
  });
}

}  // namespace detail::io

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
  const nlohmann::json config{{"method", "pin"}, {"version", io::model_folder_version}};
  // Last, so that a folder with a config is whole.
  io::naming(folder, [&] { io::write_file(folder / "config.json", io::as_bytes(config.dump() + '\n')); });
}

}  // namespace iwmf
