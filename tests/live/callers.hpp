#pragma once

#include <optional>
#include <string>

#include "live/live_server.hpp"

namespace quoin {

#define REQUIRE_ROOT_TO_ACT_AS_OTHERS() \
  if (geteuid() != 0) GTEST_SKIP() << "needs root, to act as other users"

// While it lives, the kernel tells servers that this process is that user.
class ActingAs {
 public:
  explicit ActingAs(const std::string& account);
  ActingAs(const ActingAs&) = delete;
  ActingAs& operator=(const ActingAs&) = delete;
  ~ActingAs();
};

// A server that other users can reach, by its socket and over TLS on loopback.
class SharedServer : public LiveServer {
 public:
  explicit SharedServer(Words flags = {});

  [[nodiscard]] std::string url() const;
  [[nodiscard]] std::string ca_file() const { return state() / "ca.pem"; }
  [[nodiscard]] IssuedToken issue(const std::string& account, TokenRole role) const {
    return client().create_token({.account = account, .role = role});
  }

  [[nodiscard]] HttpResponse send_as(const std::string& account, const HttpRequest& request) const;
  [[nodiscard]] HttpResponse send_with(const std::optional<std::string>& token, HttpRequest request) const;
};

}  // namespace quoin
