#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace quoin::inline net {

enum class HttpStatus {
  ok = 200,
  created = 201,
  bad_request = 400,
  unauthorized = 401,
  forbidden = 403,
  not_found = 404,
  method_not_allowed = 405,
  conflict = 409,
  too_large = 413,
  unprocessable = 422,
  too_many_requests = 429,
  headers_too_large = 431,
  server_error = 500,
  unavailable = 503,
  storage_full = 507,
};

// Names are in lower case.
using HttpHeaders = std::map<std::string, std::string, std::less<>>;

struct HttpRequest {
  std::string method;
  std::string target;  // The path and query, as sent.
  std::string body;
  HttpHeaders headers;

  [[nodiscard]] std::string header(std::string_view name) const;  // Empty if it is absent.
};

struct HttpResponse {
  HttpStatus status = HttpStatus::ok;
  std::string body;
  std::string content_type = "application/json";
  HttpHeaders headers;
};

// Who is at the other end of a connection. The kernel says so, and the caller cannot lie.
struct Peer {
  std::optional<uid_t> uid;  // Only on a local socket.
  std::string address;       // Only over TCP.
  bool secure = false;       // Over TLS.
};

// A handler calls `respond` once, at once or later.
using Respond = std::function<void(HttpResponse)>;
using HttpHandler = std::function<void(const Peer&, HttpRequest, Respond respond)>;

struct HttpTarget {
  std::vector<std::string> path;
  std::map<std::string, std::string, std::less<>> query;
};

HttpTarget parse_target(std::string_view target);
std::string percent_encode(std::string_view text);

// Without its account, so that no password reaches a log.
struct HttpUrl {
  std::string scheme;
  std::string host;  // An IPv6 address is in brackets.
  std::string port;
  std::string path;  // Without a closing slash.

  [[nodiscard]] std::string text() const;
};

// As libcurl reads it when it connects. Unset unless it is http or https.
std::optional<HttpUrl> split_url(const std::string& text);

}  // namespace quoin::inline net
