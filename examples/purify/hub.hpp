#pragma once
// Models by their Hugging Face names, through the cache that Hugging Face's own tools use.

#include <chrono>
#include <functional>
#include <set>
#include <thread>

#include "hub/names.hpp"

namespace purify {

/// Whether the text has the form OWNER/MODEL or OWNER/MODEL@REVISION, and is not a path: nothing on disk has that
/// name, and it does not end as a file of weights does.
inline bool is_hub_name(const std::string& name) {
  const std::set<std::string> endings{".bin", ".ckpt", ".flashpack", ".json", ".onnx", ".pt", ".pth", ".safetensors"};
  return hub::ModelName::parse(name) && !hub::is_present(name) && !endings.contains(iwmf::io::lower_extension(name));
}

/// Passes the time between two tries of a request.
using Wait = std::function<void(std::chrono::seconds)>;

inline void sleep_through(std::chrono::seconds time) { std::this_thread::sleep_for(time); }

/// The model's folder in the cache, for iwmf::load_unet, after downloading whatever is missing there. Progress goes
/// to standard error if that is a terminal. Throws iwmf::Error.
std::filesystem::path fetch_model(const std::string& name, const std::string& variant = "",
                                  const Wait& wait = sleep_through);

}  // namespace purify
