#pragma once
// A calibration's photos: who is in each, and what the guard made of it.

#include <iwmf/guard/measures.hpp>

namespace iwmf::detail::guard {

struct Shot {
  std::size_t person = 0;
  std::size_t place = 0;  ///< In the user's list. The two photos of a pair share one, and are left out together.
  bool presented = true, enrolled = true;
  std::vector<float> raw{}, purified{}, hardened{};  ///< Each of length 1.
  double agreement = 1, noise = 0, blotches = 0;
  Quality quality{};

  [[nodiscard]] Answer answer() const { return {raw, purified, noise, quality, hardened, blotches}; }
};

using Shots = std::vector<Shot>;

/// Each is of another person, as far as is known.
inline Shots shots_of_strangers(std::size_t count) {
  Shots shots;
  for (std::size_t i = 0; i < count; ++i) shots.push_back({i, i});
  return shots;
}

/// Everyone's presented photo, and then the photos of their templates.
inline Shots shots_of_pairs(std::size_t people) {
  Shots shots;
  for (std::size_t i = 0; i < 2 * people; ++i) shots.push_back({i % people, i % people, i < people, i >= people});
  return shots;
}

/// Each photo is presented, and serves as a template too.
inline Shots shots_of_people(const std::vector<std::string>& names) {
  std::map<std::string_view, std::size_t> numbers;
  Shots shots;
  for (const std::string& name : names)
    shots.push_back({numbers.emplace(name, numbers.size()).first->second, shots.size()});
  return shots;
}

template <class Key>
std::size_t count_different(const Shots& shots, Key Shot::*key) {
  std::vector<Key> keys;
  for (const Shot& shot : shots) keys.push_back(shot.*key);
  std::sort(keys.begin(), keys.end());
  return static_cast<std::size_t>(std::unique(keys.begin(), keys.end()) - keys.begin());
}

inline std::size_t count_people(const Shots& shots) { return count_different(shots, &Shot::person); }

/// `measure` is a member, or a function of an item.
template <class Item, class Measure>
std::vector<double> measured(const std::vector<Item>& items, const Measure& measure) {
  std::vector<double> values;
  values.reserve(items.size());
  for (const Item& item : items) values.push_back(std::invoke(measure, item));
  return values;
}

struct Trial {
  std::size_t presented, enrolled;
};

/// Each presented photo with the next template of its person, going round.
inline std::vector<Trial> genuine_trials(const Shots& shots) {
  std::map<std::size_t, std::vector<std::size_t>> templates;
  for (std::size_t i = 0; i < shots.size(); ++i) {
    if (shots[i].enrolled) templates[shots[i].person].push_back(i);
  }
  std::vector<Trial> trials;
  for (std::size_t i = 0; i < shots.size(); ++i) {
    const std::vector<std::size_t>& own = templates[shots[i].person];
    if (!shots[i].presented || own.empty()) continue;
    const auto next = std::upper_bound(own.begin(), own.end(), i);
    if (const std::size_t j = next == own.end() ? own.front() : *next; j != i) trials.push_back({i, j});
  }
  return trials;
}

inline double quantile(std::vector<double> values, double share) {
  const auto at = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

}  // namespace iwmf::detail::guard
