#pragma once
// What is said of a file under --guard. An array holds many images, and the worst speaks for it.

#include <iwmf/guard/verdict.hpp>
#include <nlohmann/json.hpp>

#include "../text.hpp"

namespace purify {

using Screenings = std::vector<iwmf::Screening>;

struct Alarm {
  const char* name;
  bool iwmf::Screening::*raised;

  [[nodiscard]] std::vector<std::size_t> images(const Screenings& screenings) const {
    std::vector<std::size_t> indices;
    for (std::size_t i = 0; i < screenings.size(); ++i) {
      if (screenings[i].*raised) indices.push_back(i);
    }
    return indices;
  }
};

inline constexpr std::array alarms{Alarm{"suspected", &iwmf::Screening::suspected},
                                   Alarm{"retake", &iwmf::Screening::retake}};

inline void add_screenings(nlohmann::ordered_json& record, const Screenings& screenings) {
  record["agreement"] = std::ranges::min(screenings, {}, &iwmf::Screening::agreement).agreement;
  record["noise"] = std::ranges::max(screenings, {}, &iwmf::Screening::noise).noise;
  for (const Alarm& alarm : alarms) {
    record[alarm.name] = !alarm.images(screenings).empty();
    if (screenings.size() > 1) record[join(alarm.name, "_images")] = alarm.images(screenings);
  }
}

}  // namespace purify
