#pragma once
// The kinds of flag that the command has, on CLI11.

#include <CLI/CLI.hpp>
#include <map>

#include "../text.hpp"

namespace purify {

/// An empty value, as from an unset shell variable, must not pass for the default.
inline CLI::Option* add_value(CLI::App& app, const std::string& name, const std::string& value, const std::string& help,
                              const std::function<void(const std::string&)>& take) {
  return app.add_option_function<std::string>(name, take, help)->type_name(value)->check([](const std::string& text) {
    return text.empty() ? "the value is empty" : "";
  });
}

template <class Target>
CLI::Option* add_text(CLI::App& app, const char* name, const char* value, const std::string& help, Target& target) {
  return add_value(app, name, value, help, [&target](const std::string& text) { target = text; });
}

/// CLI11 alone would read -1 as a huge count, and 010 as eight.
template <class Target>
CLI::Option* add_number(CLI::App& app, const char* name, const char* help, Target& target, std::uint64_t low = 0,
                        std::uint64_t high = UINT64_MAX) {
  const auto to_decimal = [low, high](std::string& text) {
    const auto value = whole_number(text);
    if (value && *value >= low && *value <= high) return text = std::to_string(*value), std::string();
    return join("it must be a whole number from ", low, " to ", high, ", but is '", text, "'");
  };
  return app.add_option(name, target, help)->type_name("N")->transform(CLI::Validator(to_decimal, ""));
}

template <class Value, class Target>
CLI::Option* add_choice(CLI::App& app, const char* name, const char* help, Target& target,
                        const std::map<std::string, Value>& choices) {
  return add_value(app, name, "NAME", help, [&target, choices](const std::string& text) { target = choices.at(text); })
      ->transform(CLI::IsMember(choices, CLI::ignore_case));
}

/// Numbers with commas between them. One word, since a list of CLI11's would take an INPUT after it too.
template <class Number>
std::vector<Number> numbers_in(const std::string& text) {
  std::vector<Number> numbers;
  for (const std::string& word : CLI::detail::split(text, ',')) {
    if (!CLI::detail::lexical_cast(word, numbers.emplace_back())) return {};
  }
  return numbers;
}

}  // namespace purify
