#pragma once
// Which photos may not be enrolled.

#include <iwmf/guard/impostors.hpp>
#include <iwmf/guard/usability.hpp>

namespace iwmf::detail::guard {

/// Of one person's templates, those outside the largest group that matches link. With a tie, that is all of them.
inline std::vector<std::size_t> odd_ones_out(std::vector<std::size_t> rows, const ModelOutputs& templates,
                                             double least) {
  std::vector<std::vector<std::size_t>> groups;
  while (!rows.empty()) {
    std::vector<std::size_t>& group = groups.emplace_back(1, rows.back());
    rows.pop_back();
    for (std::size_t i = 0; i < group.size() && !rows.empty(); ++i) {
      const std::vector<float> member = unit(row_of(templates, group[i]));
      std::erase_if(rows, [&](std::size_t row) {
        const bool matches = unit_cosine(member, row_of(templates, row), length(row_of(templates, row))) > least;
        if (matches) group.push_back(row);
        return matches;
      });
    }
  }
  std::sort(groups.begin(), groups.end(), [](const auto& a, const auto& b) { return a.size() > b.size(); });
  const bool tie = groups.size() > 1 && groups[0].size() == groups[1].size();
  for (std::size_t k = tie ? 0 : 1; k < groups.size(); ++k) rows.insert(rows.end(), groups[k].begin(), groups[k].end());
  return rows;
}

/// Without `limits`, only the number of faces counts. `people`, unless it is empty, says whose each photo is.
inline void check_enrolment(const std::vector<Quality>& qualities, const ModelOutputs& templates,
                            const Calibration::Verification* limits, const std::vector<std::string>& people) {
  std::map<std::size_t, std::string_view> faults;
  std::map<std::string_view, std::vector<std::size_t>> rows;
  for (std::size_t i = 0; i < qualities.size(); ++i) {
    std::string_view why = why_not_one_face(qualities[i]);
    if (why.empty() && limits != nullptr)
      why = why_unusable(qualities[i], row_of(templates, i), limits->usability.value());
    if (!why.empty()) faults[i] = why;
    if (why.empty() && limits != nullptr && !people.empty()) rows[people[i]].push_back(i);
  }
  for (const auto& [person, own] : rows) {
    // A misfiled photo would let a stranger in. The bar is ten times as lax as a verdict's, so that a hard one passes.
    const Calibration::Tail& tail = limits->tail.value();
    for (const std::size_t i :
         odd_ones_out(own, templates, std::tanh(fisher(tail.start) - tail.scale * std::log(10.0)))) {
      faults[i] = "it does not match the person's other photos, so remove it, or if it is theirs add it by itself";
    }
  }
  if (faults.empty()) return;
  if (qualities.size() == 1) fail("cannot enrol, since ", faults[0], ": take another");
  std::string text;
  std::size_t shown = 0;
  for (const auto& [i, why] : faults) {
    if (++shown <= 10)
      text += join(shown > 1 ? "; image " : "image ", i, people.empty() ? "" : ", of " + people[i], ": ", why);
  }
  fail("cannot enrol ", faults.size(), " of the photos: ", text);
}

}  // namespace iwmf::detail::guard
