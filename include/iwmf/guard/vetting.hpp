#pragma once
// Finds the mistakes in a calibration's photos. A threshold is an extreme value, so one bad photo could set it.

#include <iwmf/guard/impostors.hpp>
#include <iwmf/guard/rule.hpp>

namespace iwmf::detail::guard {

using LeftOut = std::map<std::size_t, std::string>;

constexpr const char* check_the_preprocessing =
    "the model's mean and std, with white as 1 unless it is given a scale of 255, and its channel order";

/// `agreements` are between the outputs for different photos.
inline void check_that_photos_differ(const std::vector<double>& agreements) {
  if (agreements.empty() || quantile(agreements, 0.5) < 0.995) return;
  fail("the model answers nearly the same for different photos: see that they are not copies of one, and check ",
       check_the_preprocessing);
}

inline void drop(Shots& shots, const LeftOut& out) {
  std::erase_if(shots, [&](const Shot& shot) { return out.contains(shot.place); });
}

/// Leaves out values so high that an exponential tail would give fewer than 1 in 50,000. Up to a twentieth of the
/// values cannot move that limit.
inline void leave_out_outliers(const Shots& shots, const std::vector<double>& values, const char* why, LeftOut& out) {
  const double high = quantile(values, 0.95), limit = high + 5 * (high - quantile(values, 0.75)) + 1e-3;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] > limit) out.emplace(shots[i].place, why);
  }
}

inline void leave_out_unusable(const Shots& shots, const Calibration::Usability& usability, LeftOut& out) {
  for (const Shot& shot : shots) {
    if (const auto why = why_unusable(shot.quality, shot.raw, usability); !why.empty()) out.emplace(shot.place, why);
  }
}

inline void leave_out_alarms(Shots& shots, bool noise_test, LeftOut& out) {
  if (noise_test) {
    leave_out_outliers(shots, measured(shots, &Shot::noise), "the photo has far more colour noise than the rest", out);
  }
  leave_out_outliers(shots, measured(shots, [](const Shot& shot) { return 1 - shot.agreement; }),
                     "purification changes the model's answer far more than for the rest", out);
  drop(shots, out);
}

/// Leaves out a photo that is given twice, one of someone else, and a person who is given twice.
inline void leave_out_wrong_people(const Shots& shots, const Context& context, LeftOut& out) {
  const bool pairs = !shots.front().enrolled;
  std::vector<double> genuine, strangers, own(shots.size(), -2);  // each photo's best score with its person
  for (const auto [i, j] : genuine_trials(shots)) {
    const double score = genuine.emplace_back(unit_cosine(shots[i].raw, shots[j].raw));
    own[i] = std::max(own[i], score), own[j] = std::max(own[j], score);
    if (score > 0.9999)
      out.emplace(shots[std::max(i, j)].place, "two of the person's photos are the same one: take two");
  }
  if (genuine.empty()) return;
  std::replace(own.begin(), own.end(), -2.0, 1.0);
  for (std::size_t i = 0; i < 8 * shots.size(); ++i) {
    // From far along the list, since a person who is given twice tends to be a neighbour.
    const Shot &one = shots[i / 8], &other = shots[(i / 8 + shots.size() / 4 + i % 8) % shots.size()];
    if (one.person != other.person) strangers.push_back(unit_cosine(one.raw, other.raw));
  }
  if (strangers.empty()) return;
  check_that_photos_differ(strangers);

  // A score that is usual for one person, and that no look-alike among so many pairs should reach.
  const double deviation = (fisher(quantile(strangers, 0.75)) - fisher(quantile(strangers, 0.25))) / 1.35;
  const double deviations = std::max(6.0, 1.2 * std::log(static_cast<double>(count_people(shots))));
  const double same =
      std::max(quantile(genuine, 0.1), std::tanh(fisher(quantile(strangers, 0.5)) + deviations * deviation));
  const char* misplaced = pairs ? "the genuine photo is of someone else's enrolled one: give both lists in one order"
                                : "the photo is of another of the people: check its name";
  const char* repeated = pairs ? "the person is in the lists more than once: give their photos one name, with people"
                               : "the person is there under more than one name";
  for_each_impostor(shots, &Shot::raw, context, [&](std::size_t i, std::size_t j, double score) {
    if (score <= same) return;
    const std::size_t worse = own[i] < score / 2 ? i : j;
    if (own[worse] < score / 2) {
      out.emplace(shots[worse].place, misplaced);
    } else {
      out.emplace(shots[shots[i].person > shots[j].person ? i : j].place, repeated);
    }
  });
}

/// Up to a twentieth are accidents, or three for a small team. More are a mistake in the whole, and the commonest
/// reason is its likely cause. `what` names the things in the user's list.
inline void check_left_out(const LeftOut& out, std::size_t given, const char* what) {
  if (out.size() <= std::max(given / 20, std::min<std::size_t>(given / 10, 3))) return;
  std::map<std::string, std::size_t> counts;
  for (const auto& [index, why] : out) ++counts[why];
  const auto rarer = [&](const auto& a, const auto& b) { return counts[a.second] < counts[b.second]; };
  const auto& [index, why] = *std::max_element(out.begin(), out.end(), rarer);
  fail(out.size(), " of ", given, " ", what, " cannot be used, such as number ", index, ": ", why);
}

}  // namespace iwmf::detail::guard
