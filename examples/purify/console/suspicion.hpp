#pragma once
// What is said of a file under --guard. An array holds many images, and the worst speaks for it.

#include <algorithm>
#include <iwmf/guard/verdict.hpp>
#include <nlohmann/json.hpp>

#include "../text.hpp"

namespace purify {

inline std::vector<std::size_t> suspected_images(const std::vector<iwmf::Screening>& screenings) {
  std::vector<std::size_t> indices;
  for (std::size_t i = 0; i < screenings.size(); ++i) {
    if (screenings[i].suspected) indices.push_back(i);
  }
  return indices;
}

/// Empty if there is none.
inline std::string suspicion_of(const std::vector<iwmf::Screening>& screenings) {
  const std::size_t count = suspected_images(screenings).size();
  if (count == 0) return "";
  if (screenings.size() == 1) return "suspected: " + screenings.front().reason();
  return join("suspected: ", count, " of its ", screenings.size(), " images");
}

inline void add_screenings(nlohmann::ordered_json& record, const std::vector<iwmf::Screening>& screenings) {
  double agreement = 1, noise = 0;
  for (const iwmf::Screening& one : screenings) {
    agreement = std::min(agreement, one.agreement);
    noise = std::max(noise, one.noise);
  }
  const std::vector<std::size_t> suspected = suspected_images(screenings);
  record["agreement"] = agreement;
  record["noise"] = noise;
  record["suspected"] = !suspected.empty();
  if (screenings.size() > 1) record["suspected_images"] = suspected;
}

}  // namespace purify
