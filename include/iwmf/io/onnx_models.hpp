#pragma once
// The models of a method that are in ONNX. Adds ONNX Runtime and nlohmann/json to what the library needs.

#include <iwmf/io/autoencoders.hpp>
#include <iwmf/io/models.hpp>
#include <iwmf/io/onnx.hpp>

namespace iwmf {

/// Completes what open_models() returned for the same need and model.
inline void add_onnx(Models<float>& models, ModelNeed need, const std::filesystem::path& model,
                     const OnnxLoadOptions& options = {}) {
  if (need == ModelNeed::network && is_onnx_model(model)) {
    models.network = [=]() -> AnyNetwork<float> { return load_onnx(model, options); };
  }
  models.avae = [=](AvaeSettings settings) -> AnyPurifier<float> {
    const OnnxAutoencoder autoencoder = load_avae(detail::own_folder(model, "avae"), options.runtime);
    settings.shrink = autoencoder.shrink();
    return Avae(autoencoder, settings);
  };
  models.pin_agent = [=]() -> Models<float>::Agent {
    return load_pin_agent(detail::own_folder(model, "pin"), options.runtime);
  };
}

}  // namespace iwmf
