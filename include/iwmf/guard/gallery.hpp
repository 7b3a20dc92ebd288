#pragma once
// People's names and templates. iwmf/io/gallery.hpp stores them.

#include <iwmf/guard/probe.hpp>
#include <iwmf/io/files/names.hpp>
#include <set>

namespace iwmf {

/// Guard::enrol makes one. Copies are cheap and independent, so one thread may change a copy while others search.
class Gallery {
 public:
  /// The model that the templates are of.
  struct Model {
    std::size_t width = 0;
    std::vector<float> probe{};  ///< As in a calibration.
  };

  explicit Gallery(Model model) : rows_(std::make_shared<Rows>(Rows{std::move(model)})) {}

  /// Beside any templates that the person has. They must be of the gallery's model, which only their width can show.
  void add(const std::string& person, const Templates& templates) {
    if (person.empty() || io::printable(person) != person) {
      detail::fail("a name must be UTF-8, not empty, and without control characters, but is '", io::printable(person),
                   "'");
    }
    if (templates.size() == 0) detail::fail("there is no template to add for ", person);
    detail::guard::check_width(templates, model().width);
    std::vector<float> values;  // a copy, since they may be this gallery's own
    for (std::size_t i = 0; i < templates.size(); ++i) {
      detail::guard::check_template(templates, i);
      values.insert(values.end(), templates[i].begin(), templates[i].end());
    }
    if (rows_.use_count() > 1) rows_ = std::make_shared<Rows>(*rows_);
    rows_->values.insert(rows_->values.end(), values.begin(), values.end());
    rows_->owners.insert(rows_->owners.end(), templates.size(), person);
    rows_->people.insert(person);
  }

  /// Everyone in another gallery of the same model.
  void add(const Gallery& other) {
    other.check_model(model());
    const auto theirs = other.rows_;  // it may be this one
    for (std::size_t i = 0; i < theirs->owners.size(); ++i) add(theirs->owners[i], theirs->row(i));
  }

  /// With all their templates. Throws if there is no such person.
  void remove(const std::string& person) { *this = selected(person, false); }

  /// A gallery of that person alone, to verify against. Throws if there is no such person.
  Gallery operator[](const std::string& person) const { return selected(person, true); }

  [[nodiscard]] bool contains(const std::string& person) const { return rows_->people.contains(person); }
  [[nodiscard]] const std::set<std::string>& people() const { return rows_->people; }
  [[nodiscard]] std::size_t size() const { return people().size(); }
  [[nodiscard]] const Model& model() const { return rows_->model; }

  /// Every template, and whose each is. They last until the gallery changes.
  [[nodiscard]] Templates templates() const { return {rows_->values.data(), owners().size(), model().width}; }
  [[nodiscard]] const std::vector<std::string>& owners() const { return rows_->owners; }

  void check_model(const Model& other) const {
    if (other.width == model().width && detail::guard::is_same_model(other.probe, model().probe)) return;
    detail::fail(ErrorKind::bad_model,
                 "the gallery was enrolled with another model, normalisation, channel order or size: use the same, or "
                 "enrol again");
  }

 private:
  struct Rows {
    Model model;
    std::vector<float> values{};
    std::vector<std::string> owners{};
    std::set<std::string> people{};

    [[nodiscard]] Templates row(std::size_t i) const { return {values.data() + i * model.width, 1, model.width}; }
  };

  [[nodiscard]] Gallery selected(const std::string& person, bool theirs) const {
    if (!contains(person)) detail::fail("the gallery has no one called '", io::printable(person), "'");
    Gallery part(model());
    for (std::size_t i = 0; i < owners().size(); ++i) {
      if ((owners()[i] == person) == theirs) part.add(owners()[i], rows_->row(i));
    }
    return part;
  }

  std::shared_ptr<Rows> rows_;
};

}  // namespace iwmf
