#pragma once
// Checked reading of the JSON in a guard's files. Adds nlohmann/json to what the library needs.

#include <iwmf/guard/calibration.hpp>
#include <iwmf/io/checkpoint/json.hpp>
#include <iwmf/io/files/names.hpp>
#include <iwmf/io/files/whole_file.hpp>

namespace iwmf::detail::guard {

/// A value that knows its name, and what `kind` of file it is in, for messages.
class Stored {
 public:
  Stored(const checkpoint::Json& value, const char* kind, std::string name = {})
      : value_(value), kind_(kind), name_(std::move(name)) {}

  void check_version(std::size_t latest) const {
    const std::size_t version = (*this)["version"].count();
    if (version >= 1 && version <= latest) return;
    fail("the ", kind_, " is of version ", version, ", but this library reads up to version ", latest, ": update iwmf");
  }

  Stored operator[](const std::string& key) const {
    const std::string name = name_.empty() ? key : name_ + '.' + key;
    if (!value_.contains(key)) fail("the ", kind_, " has no ", checkpoint::excerpt(name), ": make it again");
    return {value_.at(key), kind_, name};
  }

  [[nodiscard]] bool is_null() const { return value_.is_null(); }
  [[nodiscard]] double number() const { return checkpoint::to_number(name_, value_); }
  [[nodiscard]] std::size_t count() const { return checkpoint::to_count(name_, value_); }
  [[nodiscard]] Rate rate() const {
    return {(*this)["value"].number(), (*this)["low"].number(), (*this)["high"].number()};
  }

  [[nodiscard]] std::string text() const {
    if (!value_.is_string()) checkpoint::refuse_value(name_, value_, "a string");
    return io::printable(value_.get<std::string>());  // messages quote it
  }

  [[nodiscard]] OutputKind output_kind() const {
    const auto names = choice_names(OutputKind());
    const auto found = std::find(names.begin(), names.end(), text());
    if (found == names.end()) checkpoint::refuse_value(name_, value_, "embeddings, logits or probabilities");
    return static_cast<OutputKind>(found - names.begin());
  }

  [[nodiscard]] std::map<std::string, std::string> texts() const {
    if (!value_.is_object()) checkpoint::refuse_value(name_, value_, "an object");
    std::map<std::string, std::string> all;
    for (auto item = value_.begin(); item != value_.end(); ++item) all[item.key()] = (*this)[item.key()].text();
    return all;
  }

  [[nodiscard]] std::vector<Stored> items() const {
    if (!value_.is_array()) checkpoint::refuse_value(name_, value_, "a list");
    std::vector<Stored> all;
    for (const checkpoint::Json& item : value_) all.emplace_back(item, kind_, name_);
    return all;
  }

  [[nodiscard]] std::vector<std::size_t> counts() const {
    std::vector<std::size_t> all;
    for (const Stored& item : items()) all.push_back(item.count());
    return all;
  }

  [[nodiscard]] std::vector<float> floats() const {
    std::vector<float> all;
    for (const Stored& item : items()) {
      const double number = item.number();
      if (std::abs(number) > std::numeric_limits<float>::max())
        checkpoint::refuse_value(name_, item.value_, "a float32");
      all.push_back(static_cast<float>(number));
    }
    return all;
  }

 private:
  const checkpoint::Json& value_;
  const char* kind_;
  std::string name_;
};

}  // namespace iwmf::detail::guard
