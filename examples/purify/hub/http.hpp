#pragma once
// Requests through libcurl. Redirects are followed here, since the Hub puts a file's checksum on the redirect.

#include <curl/curl.h>

#include <functional>

#include "settings.hpp"

namespace purify::hub {

/// No answer came, or it broke off.
class ConnectionFailed : public iwmf::Error {
 public:
  using Error::Error;
};

struct Reply {
  long status = 0;
  std::map<std::string, std::string> headers;  ///< By their names in lower case.
  std::string redirect;                        ///< An absolute address, or empty.

  [[nodiscard]] std::string header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? "" : found->second;
  }
};

struct Request {
  std::string url;
  std::uint64_t from = 0;  ///< The first byte wanted.
  /// Gets the pieces of a successful reply. Without it, only the headers are asked for.
  std::function<void(long status, std::string_view piece)> receive{};
};

/// Text as one step of an address.
inline std::string url_step(const std::string& text) {
  const std::unique_ptr<char, decltype(&curl_free)> escaped(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
  if (!escaped) throw std::bad_alloc();
  return escaped.get();
}

class Http {
 public:
  explicit Http(const Settings& settings)
      : origin_(settings.endpoint.substr(0, settings.endpoint.find('/', sizeof "https://")) + "/"),
        token_(settings.token) {
    if (!curl_) fail("libcurl could not start");
  }

  /// The last reply, or for headers alone the first one that describes a stored file.
  Reply send(Request request) {
    constexpr int max_redirects = 10;
    for (int redirects = 0; redirects <= max_redirects; ++redirects) {
      Reply reply = send_once(request);
      if (reply.redirect.empty() || (!request.receive && reply.headers.contains("x-linked-etag"))) return reply;
      const bool plain_allowed = request.url.starts_with("http://");
      if (!reply.redirect.starts_with("https://") && !(plain_allowed && reply.redirect.starts_with("http://"))) {
        fail("the server redirects to an address that is not HTTPS");
      }
      request.url = reply.redirect;
    }
    fail("the server redirects more than ", max_redirects, " times");
  }

 private:
  struct Transfer {
    CURL* curl;
    const Request& request;
    Reply reply{};
    std::exception_ptr failure{};  // it cannot be thrown through C
  };

  static std::size_t take_header(char* text, std::size_t /*one*/, std::size_t size, Transfer* transfer) {
    const std::string_view line(text, size);
    if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
      transfer->reply.headers[io::lower_case(trimmed(line.substr(0, colon)))] = trimmed(line.substr(colon + 1));
    }
    return size;
  }

  static std::size_t take_body(char* bytes, std::size_t /*one*/, std::size_t size, Transfer* transfer) {
    long status = 0;
    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
    try {
      if (status == 200 || status == 206) transfer->request.receive(status, {bytes, size});
      return size;
    } catch (...) {
      transfer->failure = std::current_exception();
      return 0;
    }
  }

  void prepare(const Request& request, Transfer& transfer) {
    constexpr long connect_seconds = 15;
    constexpr long silent_seconds = 60;
    CURL* curl = curl_.get();
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "iwmf-purify");
    curl_easy_setopt(curl, CURLOPT_NOBODY, request.receive ? 0L : 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, connect_seconds);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, silent_seconds);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, &transfer);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
    if (request.from != 0) curl_easy_setopt(curl, CURLOPT_RANGE, join(request.from, '-').c_str());
    if (!token_.empty() && request.url.starts_with(origin_)) {
      curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, token_.c_str());
    }
  }

  Reply send_once(const Request& request) {
    Transfer transfer{curl_.get(), request};
    prepare(request, transfer);
    const CURLcode result = curl_easy_perform(transfer.curl);
    if (transfer.failure) std::rethrow_exception(transfer.failure);
    if (result != CURLE_OK) throw ConnectionFailed(join("the connection failed (", curl_easy_strerror(result), ')'));
    curl_easy_getinfo(transfer.curl, CURLINFO_RESPONSE_CODE, &transfer.reply.status);
    char* redirect = nullptr;
    curl_easy_getinfo(transfer.curl, CURLINFO_REDIRECT_URL, &redirect);
    if (redirect != nullptr) transfer.reply.redirect = redirect;
    return transfer.reply;
  }

  std::string origin_;  ///< The only scheme, host and port that get the token.
  std::string token_;
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_{curl_easy_init(), curl_easy_cleanup};
};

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
  if (reply.status == 403) fail("the server refuses access ", status);
  throw ConnectionFailed(join("the server failed ", status));
}

}  // namespace purify::hub
