#pragma once
// Settings as an interface sees them: names with text going in, and names with values coming out.

#include <iwmf/core/fields.hpp>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace iwmf {

/// Names and values, such as {{"sigma", "0.1"}, {"timesteps", "80,40,10"}}. Of two with one name, the later counts.
using SettingTexts = std::vector<std::pair<std::string, std::string>>;

/// In the order of SettingValue's types.
enum class SettingType { flag, whole, real, choice, list };
using SettingValue = std::variant<bool, int, double, std::string, std::vector<int>>;

struct Setting {
  std::string name;
  SettingValue value;
};

struct SettingInfo {
  Field field;
  SettingType type = SettingType::real;
  std::vector<std::string> choices{};
  std::optional<SettingValue> usual{};  ///< In the default preset. Unset if it depends on the network, or is a list.
};

/// As SettingTexts would give it, to six digits.
inline std::string setting_text(const SettingValue& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* whole = std::get_if<int>(&value)) return std::to_string(*whole);
  if (const auto* real = std::get_if<double>(&value)) return detail::join(*real);
  if (const auto* choice = std::get_if<std::string>(&value)) return *choice;
  std::string text;
  for (const int item : std::get<std::vector<int>>(value)) text += detail::join(text.empty() ? "" : ",", item);
  return text;
}

}  // namespace iwmf
