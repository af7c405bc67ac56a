#pragma once

#include <string>

#include "base/time.hpp"
#include "codec/fields_fwd.hpp"
#include "net/http.hpp"

namespace quoin::inline api {

struct SignInOrder {
  Duration lifetime = 1h;
  std::string host;  // Where the browser is. On the server's own machine, it is sent to a loopback port.
};

struct SignIn {
  std::string url;
  std::string secret;  // Of a token that can only read.
  Time expires;

  // A browser sends no fragment to any server, so the secret reaches no log.
  [[nodiscard]] std::string link() const { return url + "/#token=" + secret; }
};

void map_fields(Fields& field, SignInOrder& order);
void map_fields(Fields& field, SignIn& sign_in);

// The page holds no data, so anyone may have it. It asks for /v1/overview.
HttpResponse dashboard_response();

}  // namespace quoin::inline api
