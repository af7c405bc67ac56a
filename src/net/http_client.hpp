#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/error.hpp"
#include "net/http.hpp"

namespace quoin::inline net {

// Whether it would do harm if the server got a request twice. A GET never does.
enum class Repeating { harms, is_safe };

// Whether what is sent to this address could be read on a network: it is plain HTTP, and not to loopback.
bool travels_in_clear(const std::string& address);

// Talks to one server, and keeps the connection between requests.
class HttpClient {
 public:
  // `address` is unix:PATH or a URL. Throws InputError if it is neither. With `ca_file`, only that authority
  // is trusted, and otherwise the system's.
  explicit HttpClient(const std::string& address, std::optional<std::string> ca_file = std::nullopt);

  // Fails only if no response came, whatever its status. A server that is just starting gets a moment.
  Result<HttpResponse> send(const HttpRequest& request, Repeating repeating = Repeating::harms);

  [[nodiscard]] bool is_local() const { return socket_.has_value(); }
  // If not, no request of this client can have had an effect.
  [[nodiscard]] bool has_reached_server() const { return reached_; }

 private:
  int perform(const HttpRequest& request, Repeating repeating, HttpResponse& response);  // A CURLcode.

  std::optional<std::string> socket_;
  std::string base_url_;
  std::optional<std::string> ca_file_;
  bool on_this_machine_ = true;
  bool reached_ = false;
  std::unique_ptr<void, void (*)(void*)> curl_;
};

}  // namespace quoin::inline net
