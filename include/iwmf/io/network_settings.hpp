#pragma once
// How a network in a file of its own was trained, for programs that run it themselves. Adds nlohmann/json.

#include <iwmf/diffusion/adapters.hpp>
#include <iwmf/io/checkpoint/configs.hpp>
#include <iwmf/io/checkpoint/folder.hpp>

namespace iwmf {

/// Reads scheduler_config.json beside the file, or in its pipeline's scheduler/, if there is one. The options'
/// `schedule`, `prediction` and `size` replace what it says. Whether the network returns a variance is not checked.
inline NetworkSettings read_network_settings(const std::filesystem::path& file, const LoadOptions& options = {}) {
  namespace checkpoint = detail::checkpoint;
  detail::UnetConfig trained{.out_channels = 6};  // whether it has a variance is for the model to show
  if (const auto config = checkpoint::find_scheduler_config(checkpoint::folder_of(file))) {
    detail::blaming_the_model([&] {
      io::naming(*config,
                 [&] { checkpoint::apply_scheduler_config(checkpoint::read_json_file(*config), options, trained); });
    });
  }
  return {options.schedule.value_or(trained.schedule),
          options.prediction.value_or(trained.prediction),
          {.size = options.size, .variance = trained.variance, .clip = trained.clip}};
}

}  // namespace iwmf
