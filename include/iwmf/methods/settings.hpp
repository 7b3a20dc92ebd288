#pragma once
// Settings as an interface sees them: names with text going in, and names with values coming out.

#include <algorithm>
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

namespace detail {

/// "a, b or c"
template <class Names>
std::string alternatives(const Names& names) {
  std::string text;
  for (std::size_t i = 0; i < names.size(); ++i) {
    text += join(i == 0 ? "" : i + 1 == names.size() ? " or " : ", ", names[i]);
  }
  return text;
}

inline std::vector<std::string> split_at_commas(const std::string& text) {
  std::vector<std::string> parts;
  std::istringstream stream(text + ',');
  for (std::string part; std::getline(stream, part, ',');) parts.push_back(part);
  return parts;
}

template <class Number>
std::optional<Number> parse_number(const std::string& text) {
  std::istringstream stream(text);
  stream.imbue(std::locale::classic());
  Number number{};
  return stream >> number && (stream >> std::ws).eof() ? std::optional(number) : std::nullopt;
}

/// `name` is the setting's, as the user wrote it.
inline SettingValue parse_setting(const SettingInfo& info, const std::string& name, const std::string& text) {
  const auto need = [&](bool met, const std::string& what) {
    if (!met) fail(ErrorKind::bad_setting, name, " must be ", what, ", but is '", text, "'");
  };
  if (info.type == SettingType::list) {
    std::vector<int> items;
    for (const std::string& part : split_at_commas(text)) {
      const auto item = parse_number<int>(part);
      need(item.has_value(), "whole numbers with commas between them");
      items.push_back(item.value_or(0));
    }
    return items;
  }
  if (info.type == SettingType::flag || info.type == SettingType::choice) {
    need(std::find(info.choices.begin(), info.choices.end(), text) != info.choices.end(), alternatives(info.choices));
    return info.type == SettingType::flag ? SettingValue(text == "true") : SettingValue(text);
  }
  const bool whole = info.type == SettingType::whole;
  const auto number = parse_number<double>(text);
  need(number && (!whole || text.find_first_of(".eE") == std::string::npos), whole ? "a whole number" : "a number");
  const double value = number.value_or(0);
  check_range(name, value, info.field.low, info.field.high);
  return whole ? SettingValue(static_cast<int>(value)) : SettingValue(value);
}

template <class Value>
inline constexpr bool is_optional = false;
template <class Value>
inline constexpr bool is_optional<std::optional<Value>> = true;

/// Unset for an empty optional or list.
template <class Value>
std::optional<SettingValue> value_of(const Value& member) {
  if constexpr (is_optional<Value>) {
    return member ? value_of(*member) : std::nullopt;
  } else if constexpr (std::is_enum_v<Value>) {
    return std::string(choice_names(member).at(static_cast<std::size_t>(member)));
  } else if constexpr (std::is_arithmetic_v<Value>) {
    return member;
  } else {
    return member.empty() ? std::nullopt : std::optional<SettingValue>(member);
  }
}

/// The value is one that parse_setting made for this member.
template <class Value>
void assign(Value& member, const SettingValue& value) {
  if constexpr (is_optional<Value>) {
    assign(member.emplace(), value);
  } else if constexpr (std::is_enum_v<Value>) {
    const auto names = choice_names(member);
    member = static_cast<Value>(std::find(names.begin(), names.end(), std::get<std::string>(value)) - names.begin());
  } else {
    member = std::get<Value>(value);
  }
}

template <class Value>
SettingInfo describe_field(const Field& field, const Value& member) {
  using Plain = typename decltype(std::optional(member))::value_type;
  SettingInfo info{.field = field, .type = SettingType::list, .usual = value_of(member)};
  if constexpr (std::is_enum_v<Plain>) {
    info.type = SettingType::choice;
    for (const std::string_view name : choice_names(Plain{})) info.choices.emplace_back(name);
  } else if constexpr (std::is_same_v<Plain, bool>) {
    info.type = SettingType::flag;
    info.choices = {"true", "false"};
  } else if constexpr (std::is_arithmetic_v<Plain>) {
    info.type = std::is_integral_v<Plain> ? SettingType::whole : SettingType::real;
  }
  return info;
}

}  // namespace detail
}  // namespace iwmf
