#pragma once
// A model's name, and the environment variables that Hugging Face's own tools read.

#include <cstdlib>
#include <iwmf/io/checkpoint/stored_tensor.hpp>
#include <optional>

#include "../text.hpp"

namespace purify::hub {

namespace fs = std::filesystem;
namespace io = iwmf::detail::io;
namespace checkpoint = iwmf::detail::checkpoint;

inline bool is_word_character(char letter) {
  return (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         letter == '_';
}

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

inline std::string trimmed(std::string_view text, std::string_view padding = " \t\r\n") {
  const std::size_t first = text.find_first_not_of(padding);
  if (first == std::string_view::npos) return "";
  return std::string(text.substr(first, text.find_last_not_of(padding) + 1 - first));
}

/// The text of a file of one short line, such as a token or a commit; empty if there is no such file.
inline std::string read_line(const fs::path& path) {
  if (!checkpoint::is_file(path)) return "";
  return io::naming(path, [&] { return trimmed(io::as_text(io::InputFile(path).take_all(4096))); });
}

inline std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

inline fs::path path_variable(const char* name, const fs::path& unset) {
  const std::string value = variable(name);
  if (value.starts_with("~/")) return variable("HOME") + value.substr(1);  // no shell expands it in a .env file
  return value.empty() ? unset : fs::path(value);
}

struct Settings {
  std::string endpoint;  ///< With no slash at the end.
  std::string token;
  fs::path cache;
  bool offline = false;

  static Settings from_environment() {
    const auto under = [](const fs::path& folder, const char* name) { return folder.empty() ? folder : folder / name; };
    const fs::path caches = path_variable("XDG_CACHE_HOME", under(variable("HOME"), ".cache"));
    const fs::path home = path_variable("HF_HOME", under(caches, "huggingface"));
    Settings settings;
    settings.cache = path_variable("HF_HUB_CACHE", path_variable("HUGGINGFACE_HUB_CACHE", under(home, "hub")));
    if (settings.cache.empty()) fail("there is no home folder for the cache; set HF_HOME");

    settings.endpoint = trimmed(variable("HF_ENDPOINT"), " \t\r\n/");
    if (settings.endpoint.empty()) settings.endpoint = "https://huggingface.co";
    if (!settings.endpoint.starts_with("https://") && !settings.endpoint.starts_with("http://")) {
      fail("HF_ENDPOINT must start with https:// or http://, but is ", checkpoint::excerpt(settings.endpoint));
    }

    settings.token = trimmed(variable("HF_TOKEN"));
    if (settings.token.empty()) settings.token = read_line(path_variable("HF_TOKEN_PATH", under(home, "token")));
    if (io::printable(settings.token) != settings.token) fail("the Hugging Face token holds a control character");

    const std::string offline = io::lower_case(trimmed(variable("HF_HUB_OFFLINE")));
    settings.offline = offline == "1" || offline == "on" || offline == "yes" || offline == "true";
    return settings;
  }
};

}  // namespace purify::hub
