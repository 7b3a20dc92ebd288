#pragma once
// What the Hub's statuses and headers mean, and waiting out the failures that pass, on huggingface_hub's timetable.

#include <map>

#include "settings.hpp"

namespace purify::hub {

/// The answer broke off, or the server is busy.
struct PassingFailure : iwmf::Error {
  std::uint64_t asked_seconds;  ///< How long the server said to wait; 0 if it did not.

  explicit PassingFailure(const std::string& message, std::uint64_t asked = 0)
      : Error(iwmf::ErrorKind::io, message), asked_seconds(asked) {}
};

/// Tries for as long as `progress` reaches new heights, and a few times more.
template <class Work>
auto retrying(
    const Wait& wait, const Work& work, const std::function<std::uint64_t()>& progress = [] { return 0U; }) {
  constexpr unsigned max_retries = 5;
  constexpr std::uint64_t max_asked_seconds = 600;  // the Hub counts requests over five minutes
  for (std::uint64_t failures = 0, furthest = progress();; ++failures) {
    try {
      return work();
    } catch (const PassingFailure& failure) {
      const std::uint64_t asked = failure.asked_seconds;
      if (asked > max_asked_seconds) {  // a recent libcurl reports any longer wait as six hours
        fail_io(failure.what(), "; it asks for a wait of at least ", asked, " s, so run the command again then");
      }
      if (progress() > furthest) failures = 0;
      furthest = std::max(furthest, progress());
      if (failures == max_retries) {
        fail_io(failure.what(), "; after ", max_retries + 1, " tries, run the command again to resume");
      }
      const std::uint64_t seconds = asked != 0 ? asked + 1 : std::min(1U << failures, 8U);
      StatusLine line(shows_progress());
      line.show(join("waiting ", seconds, " s to ask the Hub again"));
      wait(std::chrono::seconds(static_cast<std::int64_t>(seconds)));
    }
  }
}

struct Reply {
  long status = 0;
  std::map<std::string, std::string> headers;  ///< By their names in lower case.
  std::string redirect;                        ///< An absolute address, or empty.
  std::uint64_t retry_after = 0;               ///< Seconds.

  [[nodiscard]] std::string header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? "" : found->second;
  }
};

/// The Hub's own header reads "resolvers";r=0;t=172, for no requests left in the next 172 seconds.
inline std::uint64_t asked_seconds(const Reply& reply) {
  constexpr std::string_view none_left = ";r=0;t=";
  std::string limit = reply.header("ratelimit");
  std::erase(limit, ' ');
  const std::size_t at = limit.find(none_left);
  if (reply.status != 429 || at == std::string::npos) return reply.retry_after;
  limit.erase(0, at + none_left.size());
  return whole_number(limit.substr(0, limit.find_first_of(",;"))).value_or(reply.retry_after);
}

inline void check_status(const Reply& reply) {
  if (reply.status == 200 || reply.status == 206 || !reply.redirect.empty()) return;
  const std::string code = reply.header("x-error-code");
  const std::string status = join("(HTTP ", reply.status, ')');
  if (code == "RevisionNotFound") fail("the model has no such revision ", status);
  if (code == "EntryNotFound") fail("the model has no such file ", status);
  if (code == "GatedRepo") fail("the model is gated ", status, "; accept its terms on its page, and set HF_TOKEN");
  // The Hub answers 401 for a model that does not exist, so as not to reveal private ones.
  if (reply.status == 401 || reply.status == 404) {
    fail("not found on disk or on the Hub ", status, "; check the name, or for a private model HF_TOKEN");
  }
  if (reply.status == 429) {
    throw PassingFailure(join("the server limits requests ", status, ", less so with HF_TOKEN"), asked_seconds(reply));
  }
  if (reply.status == 408 || reply.status >= 500) {
    throw PassingFailure(join("the server failed ", status), asked_seconds(reply));
  }
  fail_io("the server refuses ", reply.status == 403 ? "access " : "the request ", status);
}

}  // namespace purify::hub
