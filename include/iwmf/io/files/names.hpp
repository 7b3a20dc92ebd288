#pragma once
// File names as text. A name may hold any bytes, but a message is one line of UTF-8.

#include <filesystem>
#include <iwmf/io/files/byte_view.hpp>
#include <string>

namespace iwmf::io {

/// The length of the UTF-8 character that starts the text, or 0 if there is none (Unicode's table 3-7).
inline std::size_t character_length(std::string_view text) {
  const auto byte = [&](std::size_t i) { return i < text.size() ? static_cast<unsigned char>(text[i]) : 0; };
  const int lead = byte(0);
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const int low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  const int high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  if (byte(1) < low || byte(1) > high) return 0;
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  for (std::size_t i = 2; i < length; ++i) {
    if (byte(i) < 0x80 || byte(i) > 0xBF) return 0;
  }
  return length;
}

enum class Controls { escape, keep };

/// Writes bytes that are not UTF-8, and control characters, as \xNN.
inline std::string printable(std::string_view text, Controls controls = Controls::escape) {
  std::string result;
  while (!text.empty()) {
    const auto lead = static_cast<unsigned char>(text[0]);
    std::size_t length = character_length(text);
    const bool control =
        lead < 0x20 || lead == 0x7F || (lead == 0xC2 && length == 2 && static_cast<unsigned char>(text[1]) < 0xA0);
    if (length == 0 || (control && controls == Controls::escape)) {
      constexpr std::string_view digits = "0123456789abcdef";
      result += {'\\', 'x', digits[lead / 16], digits[lead % 16]};
      length = 1;
    } else {
      result += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return result;
}

inline std::string path_text(const std::filesystem::path& path) {
  const std::u8string name = path.u8string();
  return printable({reinterpret_cast<const char*>(name.data()), name.size()});
}

inline std::string lower_case(std::string text) {
  for (char& letter : text) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return text;
}

/// ".jpg" for "Photo.JPG".
inline std::string lower_extension(const std::filesystem::path& path) {
  return lower_case(path_text(path.extension()));
}

/// Runs `work`, and puts the file's name before the message of any Error.
template <class Work>
auto naming(const std::filesystem::path& path, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    detail::fail(error.kind(), path_text(path), ": ", error.what());
  }
}

}  // namespace iwmf::io
