#pragma once
// Opens a score network in ONNX. Adds ONNX Runtime and nlohmann/json to what the library needs.

#include <iwmf/io/network_settings.hpp>
#include <iwmf/io/onnx/session.hpp>
#include <iwmf/networks/onnx.hpp>

namespace iwmf {

/// What is set here replaces what the scheduler's config says.
struct OnnxLoadOptions {
  OnnxRuntimeOptions runtime{};
  std::optional<Schedule> schedule{};
  std::optional<PredictionType> prediction{};
  std::optional<Size> size{};
  std::optional<OnnxLayout> layout{};
  std::size_t batch_pixels = NetworkInfo{}.batch_pixels;
};

/// Reads scheduler_config.json beside the file, or in its pipeline's scheduler/, if there is one.
inline OnnxNetwork load_onnx(const std::filesystem::path& file, const OnnxLoadOptions& options = {}) {
  Ort::Session session = open_onnx_session(file, options.runtime);
  const NetworkSettings trained =
      read_network_settings(file, {.schedule = options.schedule, .prediction = options.prediction});
  return detail::io::naming(file, [&] {
    return OnnxNetwork(std::move(session), {.schedule = trained.schedule,
                                            .prediction = trained.prediction,
                                            .variance = trained.info.variance,
                                            .clip = trained.info.clip,
                                            .size = options.size,
                                            .layout = options.layout,
                                            .batch_pixels = options.batch_pixels});
  });
}

}  // namespace iwmf
