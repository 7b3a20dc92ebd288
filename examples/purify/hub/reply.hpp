#pragma once
// What the Hub's statuses and headers mean.

#include <map>

#include "retries.hpp"

namespace purify::hub {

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
