#pragma once
// An HTTP server on a free port of loopback, which answers one request at a time.

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

namespace mock {

struct Request {
  std::string method, path, text;

  /// Empty if it is absent.
  [[nodiscard]] std::string header(const std::string& name) const {
    const std::size_t line = text.find("\r\n" + name + ": ");
    if (line == std::string::npos) return "";
    const std::size_t start = line + name.size() + 4;
    return text.substr(start, text.find('\r', start) - start);
  }
};

struct Response {
  int status = 200;
  std::map<std::string, std::string> headers{};
  std::string body{};
  std::size_t sent = std::string::npos;  ///< The connection breaks after this much of the body.
};

class Server {
 public:
  explicit Server(std::function<Response(const Request&)> answer) : answer_(std::move(answer)) {
    address_.sin_family = AF_INET;
    address_.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    socklen_t size = sizeof address_;
    if (::bind(listener_, address(), size) != 0 || ::listen(listener_, 16) != 0 ||
        ::getsockname(listener_, address(), &size) != 0) {
      throw std::runtime_error("cannot listen on loopback");
    }
    thread_ = std::thread([this] {
      for (int client = 0; (client = ::accept(listener_, nullptr, nullptr)) >= 0; ::close(client)) {
        if (stopping_) return static_cast<void>(::close(client));
        serve(client);
      }
    });
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() {
    stopping_ = true;
    const int waker = ::socket(AF_INET, SOCK_STREAM, 0);
    static_cast<void>(::connect(waker, address(), sizeof address_));
    thread_.join();
    ::close(waker);
    ::close(listener_);
  }

  [[nodiscard]] std::string url() const { return "http://127.0.0.1:" + std::to_string(ntohs(address_.sin_port)); }

  /// Those since the last call.
  std::vector<Request> take_requests() {
    const std::lock_guard lock(mutex_);
    return std::exchange(requests_, {});
  }

  /// Held while a request is answered.
  std::mutex& mutex() { return mutex_; }

 private:
  sockaddr* address() { return reinterpret_cast<sockaddr*>(&address_); }

  void serve(int client) {
    Request request;
    for (char letter = 0; !request.text.ends_with("\r\n\r\n"); request.text += letter) {
      if (::recv(client, &letter, 1, 0) != 1) return;
    }
    std::istringstream(request.text) >> request.method >> request.path;
    const std::lock_guard lock(mutex_);
    requests_.push_back(request);
    Response response = answer_(request);
    if (response.status == 0) return;  // hang up
    response.headers.emplace("Content-Length", std::to_string(response.body.size()));
    std::string bytes = "HTTP/1.1 " + std::to_string(response.status) + " X\r\nConnection: close\r\n";
    for (const auto& header : response.headers) bytes += header.first + ": " + header.second + "\r\n";
    bytes += "\r\n";
    if (request.method != "HEAD") bytes += response.body.substr(0, response.sent);
    ::send(client, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  }

  std::function<Response(const Request&)> answer_;
  int listener_ = ::socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address_{};
  std::atomic<bool> stopping_ = false;
  std::mutex mutex_;
  std::vector<Request> requests_;
  std::thread thread_;
};

}  // namespace mock
