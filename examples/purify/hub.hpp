#pragma once
// Models by their Hugging Face names, through the cache that Hugging Face's own tools use.

#include <algorithm>
#include <chrono>
#include <functional>
#include <iwmf/io/files/names.hpp>
#include <iwmf/io/files/whole_file.hpp>
#include <optional>
#include <set>
#include <thread>

#include "text.hpp"

namespace purify::hub {

namespace fs = std::filesystem;
namespace io = iwmf::io;
using io::is_present;

/// The network or the cache is at fault, and not the model.
template <class... Parts>
[[noreturn]] void fail_io(const Parts&... parts) {
  throw iwmf::Error(iwmf::ErrorKind::io, join(parts...));
}

inline bool is_word_character(char letter) { return std::isalnum(letter, std::locale::classic()) || letter == '_'; }

/// An owner or a model, by the Hub's rules. They also keep two names from sharing a folder of the cache.
inline bool is_name_part(std::string_view text) {
  const auto allowed = [](char letter) { return is_word_character(letter) || letter == '-' || letter == '.'; };
  return !text.empty() && text.size() <= 96 && std::all_of(text.begin(), text.end(), allowed) &&
         is_word_character(text.front()) && is_word_character(text.back()) &&
         text.find("--") == std::string_view::npos && text.find("..") == std::string_view::npos;
}

/// A branch, tag or commit. It becomes a path under refs/, which git's own rules keep it inside.
inline bool is_revision(std::string_view text) {
  const std::string steps = join('/', text, '/');
  return steps.find("//") == std::string::npos && steps.find("/.") == std::string::npos &&
         text.find('\\') == std::string_view::npos && io::printable(text) == text;
}

inline bool is_hash(std::string_view text, std::size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

struct ModelName {
  std::string owner, model, revision;

  static std::optional<ModelName> parse(const std::string& text) {
    const std::size_t slash = text.find('/');
    const std::size_t at = text.find('@');
    if (slash >= at) return std::nullopt;
    ModelName name{text.substr(0, slash), text.substr(slash + 1, at - slash - 1),
                   at == std::string::npos ? "main" : text.substr(at + 1)};
    if (!is_name_part(name.owner) || !is_name_part(name.model) || !is_revision(name.revision)) return std::nullopt;
    return name;
  }

  [[nodiscard]] std::string repository() const { return owner + "/" + model; }
};

}  // namespace purify::hub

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
