#pragma once
// The names of models, revisions and hashes.

#include <algorithm>
#include <iwmf/io/files/names.hpp>
#include <iwmf/io/files/whole_file.hpp>
#include <optional>

#include "../text.hpp"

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
