#pragma once
// Models by their Hugging Face names, through the cache that Hugging Face's own tools use.

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>
#include <thread>

namespace purify {

/// Whether the text has the form OWNER/MODEL or OWNER/MODEL@REVISION, and is not a path: nothing on disk has that
/// name, and it does not end as a file of weights does.
bool is_hub_name(const std::string& name);

/// Passes the time between two tries of a request.
using Wait = std::function<void(std::chrono::seconds)>;

inline void sleep_through(std::chrono::seconds time) { std::this_thread::sleep_for(time); }

/// The model's folder in the cache, for iwmf::load_unet, after downloading whatever is missing there. Progress goes
/// to standard error if that is a terminal. Throws iwmf::Error.
std::filesystem::path fetch_model(const std::string& name, const std::string& variant = "",
                                  const Wait& wait = sleep_through);

}  // namespace purify
