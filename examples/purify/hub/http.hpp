#pragma once
// Requests through libcurl. Redirects are followed here, since the Hub puts a file's checksum on the redirect.

#include <curl/curl.h>

#include <functional>
#include <memory>

#include "reply.hpp"

namespace purify::hub {

struct Request {
  std::string url;
  std::uint64_t from = 0;  ///< The first byte wanted.
  /// Gets the pieces of a successful reply. Without it, only the headers are asked for.
  std::function<void(long status, std::string_view piece)> receive{};
  bool download = false;  ///< Of a file, which has a timeout of its own.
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
        settings_(settings) {
    if (!curl_) fail("libcurl could not start");
  }

  /// The last reply, or for headers alone the first that gives a file's checksum and size. The redirect to a small
  /// file gives only its checksum, and its Content-Length is that of the redirect's own text.
  Reply send(Request request) {
    constexpr int max_redirects = 10;
    std::string checksum;
    for (int redirects = 0; redirects <= max_redirects; ++redirects) {
      Reply reply = send_once(request);
      check_status(reply);
      if (checksum.empty()) checksum = reply.header("x-linked-etag");
      reply.headers["x-linked-etag"] = checksum;  // a storage host's own ETag is another hash
      const bool described = !checksum.empty() && reply.headers.contains("x-linked-size");
      if (reply.redirect.empty() || (!request.receive && described)) return reply;
      const bool plain_allowed = request.url.starts_with("http://");
      if (!reply.redirect.starts_with("https://") && !(plain_allowed && reply.redirect.starts_with("http://"))) {
        fail_io("the server redirects to an address that is not HTTPS");
      }
      request.url = reply.redirect;
    }
    fail_io("the server redirects more than ", max_redirects, " times");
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
    const long silent_seconds = request.download ? settings_.download_seconds : settings_.query_seconds;
    CURL* curl = curl_.get();
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "iwmf-purify");
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "identity");  // so that Content-Length is the file's
    curl_easy_setopt(curl, CURLOPT_NOBODY, request.receive ? 0L : 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, silent_seconds);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, silent_seconds);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, &transfer);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
    if (request.from != 0) curl_easy_setopt(curl, CURLOPT_RANGE, join(request.from, '-').c_str());
    for (const CURLoption option : {CURLOPT_CAINFO, CURLOPT_PROXY_CAINFO, CURLOPT_CAPATH, CURLOPT_PROXY_CAPATH}) {
      const bool is_folder = option == CURLOPT_CAPATH || option == CURLOPT_PROXY_CAPATH;
      const std::string& path = is_folder ? settings_.certificate_folder : settings_.certificates;
      if (!path.empty()) curl_easy_setopt(curl, option, path.c_str());
    }
    if (!settings_.token.empty() && request.url.starts_with(origin_)) {
      curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, settings_.token.c_str());
    }
  }

  [[noreturn]] void fail_to_connect(CURLcode result) const {
    if (result == CURLE_SSL_CACERT_BADFILE) {
      fail_io("cannot read the certificates in ", io::printable(settings_.certificates),
              "; check SSL_CERT_FILE, REQUESTS_CA_BUNDLE and CURL_CA_BUNDLE");
    }
    if (result == CURLE_PEER_FAILED_VERIFICATION) {
      fail_io("the server's certificate is not trusted; behind a proxy, set SSL_CERT_FILE to its authority's");
    }
    const std::string message = join("the connection failed (", curl_easy_strerror(result), ')');
    if (!reached_) fail_io(message);  // a machine with no way out should not wait to hear so
    throw PassingFailure(message);
  }

  Reply send_once(const Request& request) {
    Transfer transfer{curl_.get(), request};
    prepare(request, transfer);
    const CURLcode result = curl_easy_perform(transfer.curl);
    if (transfer.failure) std::rethrow_exception(transfer.failure);
    long sent = 0;
    curl_easy_getinfo(transfer.curl, CURLINFO_REQUEST_SIZE, &sent);
    reached_ = reached_ || sent > 0;
    if (result != CURLE_OK) fail_to_connect(result);
    curl_off_t retry_after = 0;
    curl_easy_getinfo(transfer.curl, CURLINFO_RETRY_AFTER, &retry_after);
    transfer.reply.retry_after = static_cast<std::uint64_t>(std::max<curl_off_t>(retry_after, 0));
    curl_easy_getinfo(transfer.curl, CURLINFO_RESPONSE_CODE, &transfer.reply.status);
    char* redirect = nullptr;
    curl_easy_getinfo(transfer.curl, CURLINFO_REDIRECT_URL, &redirect);
    if (redirect != nullptr) transfer.reply.redirect = redirect;
    return transfer.reply;
  }

  std::string origin_;  ///< The only scheme, host and port that get the token.
  const Settings& settings_;
  bool reached_ = false;  ///< Whether any request has gone out.
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace purify::hub
