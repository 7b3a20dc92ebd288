#pragma once
// JSON as Python writes it, and the fields of a config.

#include <iwmf/io/checkpoint/stored_tensor.hpp>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>

namespace iwmf::detail::checkpoint {

using Json = nlohmann::json;

constexpr std::uint64_t max_json_bytes = std::uint64_t{16} << 20U;
constexpr int max_json_depth = 32;

/// Python writes Infinity and NaN bare, as in the configs of diffusers' multistep schedulers. This quotes them.
inline std::string quote_python_constants(std::string_view text) {
  std::string result;
  for (std::size_t length = 1; !text.empty(); text.remove_prefix(std::min(length, text.size())), length = 1) {
    for (const std::string_view name : {"-Infinity", "Infinity", "NaN"}) {
      if (text.starts_with(name)) length = name.size();
    }
    const std::string_view quote = length > 1 ? "\"" : "";
    if (text[0] == '"') {  // a string goes over whole
      while (length < text.size() && text[length] != '"') length += text[length] == '\\' ? 2U : 1U;
      ++length;
    }
    result.append(quote).append(text.substr(0, length)).append(quote);
  }
  return result;
}

/// Printing or comparing a value recurses, so a deep one would overflow the stack.
inline void check_json_depth(const Json& value, int depth = 0) {
  if (!value.is_structured()) return;
  if (depth == max_json_depth) fail("the JSON is nested deeper than the limit of ", max_json_depth);
  for (const Json& item : value) check_json_depth(item, depth + 1);
}

inline Json parse_json_object(io::ByteView bytes) {
  Json json;
  try {
    json = Json::parse(quote_python_constants(io::as_text(bytes)));
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    fail("the JSON is not valid: ", excerpt(message.substr(message.find(' ') + 1)));
  }
  if (!json.is_object()) fail("the JSON holds a value of type ", json.type_name(), ", not an object");
  check_json_depth(json);
  return json;
}

inline Json read_json_file(const fs::path& path) {
  const io::Bytes bytes = io::InputFile(path).take_all(max_json_bytes);
  refuse_failed_download(bytes);
  if (io::has_at(bytes, 0, "\xFF\xFE") || io::has_at(bytes, 0, "\xFE\xFF"))
    fail("the file is UTF-16; save it as UTF-8");
  return parse_json_object(bytes);
}

[[noreturn]] inline void refuse_value(std::string_view name, const Json& value, std::string_view expected) {
  fail(excerpt(name), " is ", excerpt(value.dump()), ", which is not supported; it must be ", expected);
}

/// A whole number that is not negative; 32.0 counts as one.
inline std::size_t to_count(std::string_view name, const Json& value) {
  const double number = value.is_number() ? value.get<double>() : -1;
  if (number < 0 || number > 0x1p53 || number != std::floor(number)) refuse_value(name, value, "a whole number");
  return static_cast<std::size_t>(number);
}

inline double to_number(std::string_view name, const Json& value) {
  if (!value.is_number()) refuse_value(name, value, "a number");
  return value.get<double>();
}

inline std::string to_choice(std::string_view name, const Json& value, std::initializer_list<const char*> choices) {
  std::string listed;
  for (const char* choice : choices) {
    if (value == choice) return choice;
    listed += join(listed.empty() ? "" : " or ", choice);
  }
  refuse_value(name, value, listed);
}

/// The fields of one JSON object. It remembers which were asked for, so that none is ignored by accident.
class Fields {
 public:
  explicit Fields(const Json& object) : object_(object) {}

  /// The value, or `absent`. A null in the file stays null: for diffusers it often differs from no value.
  Json get(const std::string& name, const Json& absent = nullptr) {
    asked_.insert(name);
    const auto found = object_.find(name);
    return found == object_.end() ? absent : *found;
  }

  std::size_t count(const std::string& name, const Json& absent = nullptr) { return to_count(name, get(name, absent)); }
  double number(const std::string& name, double absent) { return to_number(name, get(name, absent)); }

  std::optional<std::size_t> count_or_null(const std::string& name, const Json& absent = nullptr) {
    if (get(name, absent).is_null()) return std::nullopt;
    const std::size_t value = count(name, absent);
    if (value == 0) refuse_value(name, 0, "positive or null");
    return value;
  }

  bool flag(const std::string& name, bool absent) {
    const Json value = get(name, absent);
    if (!value.is_boolean()) refuse_value(name, value, "true or false");
    return value.get<bool>();
  }

  Json list(const std::string& name, const Json& absent = nullptr) {
    Json value = get(name, absent);
    if (!value.is_array()) refuse_value(name, value, "a list");
    return value;
  }

  /// A list of whole numbers.
  template <class T = std::size_t>
  std::vector<T> counts(const std::string& name, const Json& absent = nullptr) {
    std::vector<T> values;
    for (const Json& item : list(name, absent)) values.push_back(to_count("one of " + name, item));
    return values;
  }

  /// An absent field means the first choice.
  std::string choice(const std::string& name, std::initializer_list<const char*> choices) {
    return to_choice(name, get(name, *choices.begin()), choices);
  }

  void require(const std::string& name, const Json& only) {
    if (const Json value = get(name, only); value != only) refuse_value(name, value, only.dump());
  }

  void pass_over(std::initializer_list<const char*> names) { asked_.insert(names.begin(), names.end()); }

  /// Names that start with an underscore are diffusers' own notes.
  void refuse_the_rest() const {
    for (auto field = object_.begin(); field != object_.end(); ++field) {
      if (asked_.contains(field.key()) || field.key().starts_with('_') || field->is_null()) continue;
      fail("the setting ", excerpt(field.key()), " (here ", excerpt(field->dump()), ") is not supported");
    }
  }

 private:
  const Json& object_;
  std::set<std::string> asked_;
};

}  // namespace iwmf::detail::checkpoint
