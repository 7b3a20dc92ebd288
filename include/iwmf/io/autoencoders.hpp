#pragma once
// The networks in the folders that iwmf.train writes for A-VAE and PIN. Adds ONNX Runtime and nlohmann/json.

#include <iwmf/io/eigenfaces.hpp>
#include <iwmf/io/onnx/session.hpp>
#include <iwmf/networks/onnx_autoencoders.hpp>
#include <iwmf/purifiers/avae.hpp>

namespace iwmf {

inline OnnxAutoencoder load_avae(const std::filesystem::path& folder, const OnnxRuntimeOptions& options = {}) {
  detail::io::check_model_folder(folder, "avae");
  Ort::Session encoder = open_onnx_session(folder / "encoder.onnx", options);
  Ort::Session decoder = open_onnx_session(folder / "decoder.onnx", options);
  return detail::io::naming(folder, [&] { return OnnxAutoencoder(std::move(encoder), std::move(decoder)); });
}

inline OnnxAgent load_pin_agent(const std::filesystem::path& folder, const OnnxRuntimeOptions& options = {}) {
  detail::io::check_model_folder(folder, "pin");
  if (!detail::checkpoint::is_present(folder / "agent.onnx")) {
    detail::fail(ErrorKind::bad_model, detail::io::path_text(folder),
                 ": the folder has no learned agent; choose the top or the threshold agent, or ",
                 detail::io::how_to_make("pin"));
  }
  Ort::Session session = open_onnx_session(folder / "agent.onnx", options);
  return detail::io::naming(folder, [&] { return OnnxAgent(std::move(session)); });
}

}  // namespace iwmf
