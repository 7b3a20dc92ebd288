#pragma once
// Opens a score network in ONNX. Adds ONNX Runtime and nlohmann/json to what the library needs.

#include <iwmf/io/checkpoint/folder.hpp>
#include <iwmf/io/checkpoint/scheduler_json.hpp>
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
  namespace checkpoint = detail::checkpoint;
  Ort::Session session = open_onnx_session(file, options.runtime);
  detail::UnetConfig trained{.out_channels = 6};  // whether it has a variance is for the model to show
  if (const auto config = checkpoint::find_scheduler_config(checkpoint::folder_of(file))) {
    const LoadOptions given{.schedule = options.schedule, .prediction = options.prediction};
    detail::blaming_the_model([&] {
      detail::io::naming(
          *config, [&] { checkpoint::apply_scheduler_config(checkpoint::read_json_file(*config), given, trained); });
    });
  }
  return detail::io::naming(file, [&] {
    return OnnxNetwork(std::move(session), {.schedule = options.schedule.value_or(trained.schedule),
                                            .prediction = options.prediction.value_or(trained.prediction),
                                            .variance = trained.variance,
                                            .clip = trained.clip,
                                            .size = options.size,
                                            .layout = options.layout,
                                            .batch_pixels = options.batch_pixels});
  });
}

}  // namespace iwmf
