#pragma once
// A settings struct lists its fields once, in `for_each_field(visit)`, which calls `visit(Field, member)` for each.
// Its checks, the command's flags and help, the JSON record, Python's keywords and C's strings come from that list.

#include <iwmf/core/error.hpp>
#include <optional>
#include <string_view>

namespace iwmf {

/// For a field that counts only with, or only without, another.
struct FieldCondition {
  bool met = true;
  std::string_view other{};  ///< The other field's name.
  std::string_view value{};  ///< What that must be; empty if it must not be given.
};

/// The member is a number, a bool, an enumeration with a `choice_names`, an optional of those, or a list of ints.
struct Field {
  std::string_view name, help;
  double low = 0, high = 0;  ///< Of a number.
  std::string_view alias{};  ///< The name in the authors' code.
  FieldCondition condition{};

  [[nodiscard]] constexpr Field only_if(FieldCondition given) const { return {name, help, low, high, alias, given}; }
};

/// Returns the settings, or throws if a number is outside its field's range.
template <class Settings>
Settings checked(Settings settings) {
  settings.for_each_field([]<class Value>(const Field& field, const Value& member) {
    const std::optional value = member;
    using Plain = typename decltype(value)::value_type;
    if constexpr (std::is_arithmetic_v<Plain> && !std::is_same_v<Plain, bool>) {
      if (value) detail::check_range(field.name, *value, field.low, field.high);
    }
  });
  return settings;
}

}  // namespace iwmf
