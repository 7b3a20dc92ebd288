#pragma once
// The models of a method, from what a user names. Adds nlohmann/json to what the library needs.

#include <iwmf/io/checkpoint.hpp>
#include <iwmf/io/eigenfaces.hpp>
#include <iwmf/methods/models.hpp>
#include <iwmf/networks/builtin.hpp>

namespace iwmf {

inline bool is_builtin_model(const std::filesystem::path& model) { return model == "builtin"; }

inline bool is_onnx_model(const std::filesystem::path& model) {
  return io::lower_extension(model) == ".onnx" && !detail::checkpoint::is_folder(model);
}

namespace detail {

/// Returns the model, which for this method must be a folder.
inline const std::filesystem::path& own_folder(const std::filesystem::path& model, const std::string& method) {
  if (is_builtin_model(model)) fail(ErrorKind::bad_setting, method, " needs a model folder; ", io::how_to_make(method));
  return model;
}

[[noreturn]] inline void fail_without_onnx(const char* what) {
  fail(ErrorKind::bad_model, what, " needs ONNX Runtime, which this build lacks: install conda-forge's ",
       "onnxruntime-cpp, and run CMake with -DIWMF_WITH_ONNX=ON -DOnnxRuntime_ROOT=PREFIX");
}

}  // namespace detail

/// Throws unless `model` is a folder that was trained for this method, "avae" or "pin".
inline void check_model_folder(const std::filesystem::path& model, const std::string& method) {
  detail::io::check_model_folder(detail::own_folder(model, method), method);
}

/// `model` is "builtin" or a path, and `need` what check_request() returned. Where a chain needs a folder, its score
/// network is the built-in one. What is in ONNX is refused, until add_onnx() in iwmf/io/onnx_models.hpp is called.
inline Models<float> open_models(ModelNeed need, const std::filesystem::path& model, const LoadOptions& options = {}) {
  Models<float> models;
  models.network = [=]() -> AnyNetwork<float> {
    if (need == ModelNeed::folder || is_builtin_model(model)) {
      if (!options.instruction_set && options.precision == Precision::float32) return builtin_network();
      return builtin_network(
          {.instruction_set = options.instruction_set, .threads = options.threads, .precision = options.precision});
    }
    if (is_onnx_model(model)) detail::fail_without_onnx("a .onnx model");
    return load_unet(model, options);
  };
  models.avae = [=](const AvaeSettings& /*settings*/) -> AnyPurifier<float> {
    check_model_folder(model, "avae");
    detail::fail_without_onnx("A-VAE");
  };
  models.eigenfaces = [=] { return load_eigenfaces(detail::own_folder(model, "pin")); };
  models.pin_agent = [=]() -> Models<float>::Agent {
    check_model_folder(model, "pin");
    detail::fail_without_onnx("PIN's learned agent, unlike its top or threshold agent,");
  };
  return models;
}

}  // namespace iwmf
