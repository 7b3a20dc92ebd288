#pragma once
// The environment variables that Hugging Face's own tools read.

#include <array>
#include <cstdlib>
#include <utility>

#include "../console/progress_bar.hpp"
#include "../hub.hpp"

namespace purify::hub {

/// The text of a file of one short line, such as a token or a commit. Empty if there is none, or if it is another
/// user's and cannot be read.
inline std::string read_line(const fs::path& path) {
  std::array<char, 4096> text{};
  std::ifstream file(path, std::ios::binary);
  file.read(text.data(), text.size());
  return trimmed({text.data(), static_cast<std::size_t>(file.gcount())});
}

/// The first of these that is set and not empty.
template <class... Names>
std::string variable(Names... names) {
  for (const char* name : {names...}) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') return value;
  }
  return "";
}

inline bool is_true(const std::string& value) {
  const std::string word = io::lower_case(trimmed(value));
  return word == "1" || word == "on" || word == "yes" || word == "true";
}

inline bool shows_progress() { return !is_true(variable("HF_HUB_DISABLE_PROGRESS_BARS")); }

/// Replaces ~, $NAME and ${NAME} as huggingface_hub does, since no shell does in a .env file. An unknown name stays.
inline std::string expanded(std::string path) {
  if (path == "~" || path.starts_with("~/")) path.replace(0, 1, variable("HOME"));
  for (std::size_t at = 0; (at = path.find('$', at)) != std::string::npos;) {
    const std::size_t brace = path[at + 1] == '{' ? 1 : 0;
    const std::size_t start = at + 1 + brace;
    std::size_t end = start;
    while (is_word_character(path[end])) ++end;
    const char* value = brace == 1 && path[end] != '}' ? nullptr : std::getenv(path.substr(start, end - start).c_str());
    if (value != nullptr) path.replace(at, end + brace - at, value);
    at += value == nullptr ? 1 : std::string_view(value).size();
  }
  return path;
}

inline fs::path path_variable(const char* name, const fs::path& unset) {
  const std::string value = variable(name);
  return value.empty() ? unset : fs::path(expanded(value));
}

/// People write huge numbers to mean "never", and libcurl would reject them.
inline long seconds_variable(const char* name, long unset) {
  constexpr std::uint64_t longest = 36'000;
  const std::string value = trimmed(variable(name));
  if (value.find_first_not_of("0123456789") != std::string::npos) {
    fail(name, " must be a whole number of seconds, but is ", io::printable(value));
  }
  if (value.find_first_not_of('0') == std::string::npos) return unset;
  return static_cast<long>(std::min(whole_number(value).value_or(longest), longest));
}

struct Settings {
  std::string endpoint;  ///< With no slash at the end.
  std::string token;
  fs::path cache;
  /// Empty for the system's own. huggingface_hub reads the SSL_ names since its version 1, and the other two before.
  std::string certificates = variable("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE");
  std::string certificate_folder = variable("SSL_CERT_DIR");
  long query_seconds = seconds_variable("HF_HUB_ETAG_TIMEOUT", 15);  ///< How long a server may be silent.
  long download_seconds = seconds_variable("HF_HUB_DOWNLOAD_TIMEOUT", 60);
  bool offline = is_true(variable("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"));
  bool symlinks = !is_true(variable("HF_HUB_DISABLE_SYMLINKS"));

  static Settings from_environment() {
    const auto under = [](const fs::path& folder, const char* name) { return folder.empty() ? folder : folder / name; };
    const fs::path caches = path_variable("XDG_CACHE_HOME", under(variable("HOME"), ".cache"));
    const fs::path home = path_variable("HF_HOME", under(caches, "huggingface"));
    Settings settings;
    std::error_code ignored;
    if (fs::is_directory(settings.certificates, ignored))
      settings.certificate_folder = std::exchange(settings.certificates, {});
    settings.cache = path_variable("HF_HUB_CACHE", path_variable("HUGGINGFACE_HUB_CACHE", under(home, "hub")));
    if (settings.cache.empty()) fail("there is no home folder for the cache; set HF_HOME");

    settings.endpoint = trimmed(variable("HF_ENDPOINT"), " \t\r\n/");
    if (settings.endpoint.empty()) settings.endpoint = "https://huggingface.co";
    if (!settings.endpoint.starts_with("https://") && !settings.endpoint.starts_with("http://")) {
      fail("HF_ENDPOINT must start with https:// or http://, but is ", io::printable(settings.endpoint));
    }

    if (is_true(variable("HF_HUB_DISABLE_IMPLICIT_TOKEN"))) return settings;
    settings.token = trimmed(variable("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"));
    if (settings.token.empty()) settings.token = read_line(path_variable("HF_TOKEN_PATH", under(home, "token")));
    if (io::printable(settings.token) != settings.token) fail("the Hugging Face token holds a control character");
    return settings;
  }
};

}  // namespace purify::hub
